/* Where the kernel puts the code sections of a module that it loads. */
#pragma once

#include "base/vec.h"
#include "elf/elf.h"

struct placed_section {
	u64 start; /* at run time */
	u64 size;
	u64 address; /* in the ELF file */
};

typedef VEC(struct placed_section) module_layout;

/* Adds the sections whose place is certain, in rising order. `start` is the mapping's. */
void module_layout_read(const struct elf_file *module, u64 start, module_layout *layout);
bool module_layout_address(const module_layout *layout, u64 run_time_address, u64 *address);
