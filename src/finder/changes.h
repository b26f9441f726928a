/* Whether the files that a finder has given out are still what they were. */
#pragma once

#include "finder/finder.h"

/* As elf_check_unchanged(), for each of them. Thread-safe. */
struct error *finder_check_unchanged(struct finder *finder);
