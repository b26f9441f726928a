/* Naming what the instructions of an annotation jump to, call and read. */
#pragma once

#include "views/annotate/instructions.h"

struct relocated_place {
	u64 address;
	const struct elf_section *table;
	u32 index;
};

/* The relocations that name something: those of a module's code, or of a library's GOT. */
typedef VEC(struct relocated_place) relocation_index;

void relocation_index_read(relocation_index *index, const struct elf_file *image);

/* The addresses that the disassembler saw are in each `target` already. */
void annotation_name_targets(struct annotation *annotation, struct symbolizer *symbolizer,
			     const struct object_code *code, const relocation_index *relocations);
