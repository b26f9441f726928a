/* Relocating the sections of an object file, such as the DWARF of a kernel module. */
#pragma once

#include "elf/elf.h"

/* Applies the relocations of `section`, in a relocatable file, to a copy of its content. */
struct error *elf_relocate(const struct elf_file *elf, const struct elf_section *section,
			   u8 *content, size_t size);
/* The section that holds them, or NULL. */
const struct elf_section *elf_relocations_of(const struct elf_file *elf,
					     const struct elf_section *target);
