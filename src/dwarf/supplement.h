/* The file into which dwz moved what several programs share. */
#pragma once

#include "dwarf/unit.h"

/* Opened on first use. NULL, with a warning, if `file` names one that cannot be had. Thread-safe.
 */
struct dwarf_file *supplement_of(struct dwarf_file *file);
