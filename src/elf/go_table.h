/* The Go runtime's table of functions (pclntab), which stripping leaves in place. */
#pragma once

#include "elf/elf.h"

/* Read in place. A zeroed one has no functions. */
struct go_table {
	const struct elf_file *elf;
	size_t count;                   /* of functions */
	struct bytes functions;         /* the sorted index, then the records that it points at */
	struct bytes names, file_names; /* for elf_string() */
	struct bytes unit_files;        /* offsets in `file_names`, unit after unit */
	struct bytes runs;              /* values that change with the address */
	u64 text_start;
	u64 module; /* the address of the runtime's description of the program; 0 if not found */
	u8 instruction_unit;
	bool is_since_1_20;
};

/* Leaves the table zeroed unless `elf` is of Go 1.18 or later. Takes NULL. */
void go_table_open(struct go_table *table, const struct elf_file *elf);
/* The word of that index in the description at `module`, as the loader would leave it. */
u64 go_module_word(const struct go_table *table, size_t index);

enum go_flag {
	GO_TOP_FRAME = 1,
	GO_WRITES_STACK_POINTER = 2
};

struct go_function {
	const char *name;
	u64 start, limit; /* padding may lie before `limit`, where the next function starts */
	u32 frame_sizes, files, lines, inlined_calls; /* offsets in `runs`; 0 if it has none */
	u32 first_unit_file;                          /* what the values of `files` count from */
	u32 inline_tree;                              /* UINT32_MAX if it has none */
	u8 flags;
};

/* `index` is below the count. False if the record is malformed. */
bool go_function_at(const struct go_table *table, size_t index, struct go_function *function);
bool go_function_find(const struct go_table *table, u64 address, struct go_function *function);
/* Without the padding. */
u64 go_function_end(const struct go_table *table, const struct go_function *function);

/* Just past the instruction that first moves the stack pointer. */
u64 go_frame_start(const struct go_table *table, const struct go_function *function);

#define GO_NO_VALUE (-1)

/* What one of the function's lists of runs, such as `lines`, says of an address. */
s32 go_value_at(const struct go_table *table, const struct go_function *function, u32 runs,
		u64 address);
