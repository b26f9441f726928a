/* Names for PLT stubs, which no symbol table holds. */
#pragma once

#include "base/arena.h"
#include "elf/elf.h"
#include "symbols/table.h"

/* Sections of nothing but stubs: .plt, .plt.got, .plt.sec, .iplt. */
bool is_plt_section(const struct elf_section *section);

/*
 * Fills and finishes `stubs`, with NAME@plt for each stub and the section's name for the rest of a
 * PLT. `functions` names the resolvers of indirect functions. `names` holds the text.
 */
void plt_read(const struct elf_file *image, const struct symbol_table *functions,
	      struct arena *names, struct symbol_table *stubs);
