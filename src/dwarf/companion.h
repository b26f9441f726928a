/* How the DWARF reader asks its caller for the other files that a program's DWARF refers to. */
#pragma once

#include "elf/elf.h"

/* Opens a dwz, .dwo or .dwp file, which must outlive the index; NULL if it cannot be had. */
typedef const struct elf_file *companion_opener(void *context, const struct elf_file *referrer,
						const char *path, const struct build_id *build_id);
