/* The code id of an ELF file. It is the same on every host, and after strip. */
#pragma once

#include "base/code_id.h"
#include "elf/elf.h"

/* By the best basis that the file has. */
struct code_id elf_code_id(const struct elf_file *elf);

/* The parts, to hold a file against a recorded id. A debug file has no content to ask for. */
u32 elf_layout_hash(const struct elf_file *elf, enum code_id_basis basis);
u32 elf_content_hash(const struct elf_file *elf, enum code_id_basis basis);
/* Of the functions with that binding; 0 if there are none. */
u16 elf_functions_hash(const struct elf_file *elf, u8 binding);
