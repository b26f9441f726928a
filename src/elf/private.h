/* What the files of the ELF reader share. */
#pragma once

#include "base/cursor.h"
#include "base/file.h"
#include "base/once.h"
#include "elf/elf.h"

/* A section that had to be unpacked or relocated. */
struct prepared_section {
	struct once once;
	struct bytes bytes;
	struct error *error;
};

struct elf_private {
	struct elf_file file;
	struct file_content content;       /* empty if the caller owns the bytes */
	struct prepared_section *prepared; /* one for each section */
};

/* Applies the relocations of `section`, in a relocatable file, to a copy of its content. */
struct error *elf_relocate(const struct elf_file *elf, const struct elf_section *section,
			   u8 *content, size_t size);
/* The section that holds them, or NULL. */
const struct elf_section *elf_relocations_of(const struct elf_file *elf,
					     const struct elf_section *target);
