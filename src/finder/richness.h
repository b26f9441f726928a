/* What one of the files of a build is good for. */
#pragma once

#include "elf/elf.h"

bool elf_has_code(const struct elf_file *elf);
/* Higher for more debug information; 0 for a stripped file, and for NULL. */
unsigned elf_richness(const struct elf_file *elf);
