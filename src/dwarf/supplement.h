/* The file into which dwz moved what several programs share. */
#pragma once

#include "dwarf/unit.h"

/* Opened on first use. NULL, with a warning, if `file` names a missing one. Thread-safe. */
struct dwarf_file *supplement_of(struct dwarf_file *file);
