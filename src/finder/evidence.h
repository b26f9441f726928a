/* What a recording shows of a file for which it has no id. It can refute a file, but prove none. */
#pragma once

#include "base/vec.h"
#include "elf/elf.h"

/* An executable mapping. */
struct mapped_range {
	u64 address, offset, size;
};

/* A place that stacks point to, and so most likely a return address. */
struct stacked_offset {
	u64 offset;
	u32 count;
	bool is_in_chain; /* and not only a word in a stack copy, which can be any pointer */
};

struct file_evidence {
	VEC(struct mapped_range) mappings;
	VEC(struct stacked_offset) stacked;
};

/* Whether a loader would have ended a mapping of this file where that one ends. */
bool mapping_fits_file(const struct mapped_range *mapping, const struct elf_file *elf);

struct call_check {
	u32 judged, without_call; /* distinct return addresses */
	bool refutes;
};

/* Looks for a call before each stacked address that lies inside one of the file's functions. */
struct call_check check_calls(const struct file_evidence *evidence, const struct elf_file *elf);
