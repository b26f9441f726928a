/* The unwind tables of ARM's exception handling ABI: .ARM.exidx and .ARM.extab. */
#pragma once

#include "dwarf/cfi.h"
#include "elf/elf.h"

struct exidx_table {
	const struct elf_file *elf;
	struct bytes entries;
	u64 address;
};

/* Empty if the file has none. */
struct exidx_table exidx_table_of(const struct elf_file *elf);
/* The start of the first entry above `address`, or UINT64_MAX. */
u64 exidx_next_start(const struct exidx_table *table, u64 address);

/*
 * The rules for the body of the function at `address`. They hold at its calls, but not in its
 * prologue and epilogues. A function that is marked as not to be unwound counts as absent.
 */
enum cfi_result exidx_row_at(const struct exidx_table *table, u64 address, struct cfi_row *row);
