/* Which parts of a function are instructions, which are Thumb instructions, and which are data. */
#pragma once

#include "disasm/object_code.h"

enum region_kind {
	REGION_CODE,
	REGION_THUMB,
	REGION_DATA,
};

struct code_region {
	u64 start, end;
	enum region_kind kind;
};

typedef VEC(struct code_region) region_list;

/* What a binary's symbols say of that, by address. The ends are not filled in. */
struct code_marks {
	region_list mapping_symbols;
	region_list functions; /* on ARM, by their Thumb bit */
};

void code_marks_read(struct code_marks *marks, const struct binary *binary);
void code_marks_free(struct code_marks *marks);

/* Covers all of `code`, which is one function, in rising order. */
void code_regions_find(const struct object_code *code, const struct code_marks *marks,
		       region_list *regions);
