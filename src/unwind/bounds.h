/* Where functions start and end by their symbols, which keeps a trace from straying. */
#pragma once

#include "base/once.h"
#include "finder/finder.h"

struct function_bounds {
	u64 start, end;
	const char *name;
	bool is_thumb;
};

/* Zeroed when fresh. Thread-safe; the symbols are read on first use. */
struct bounds_table {
	struct once loaded;
	VEC(struct function_bounds) functions;
};

/* NULL if no function symbol with a size covers the ELF address. */
const struct function_bounds *bounds_at(struct bounds_table *table, const struct binary *binary,
					u64 address);

/* Whether it is the seldom-run part that a compiler moved out of a function. */
bool is_cold_part(const struct function_bounds *function);
bool are_parts_of_one_function(const struct function_bounds *left,
			       const struct function_bounds *right);
