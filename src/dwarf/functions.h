/* A unit's functions and the calls inlined into them, read as addresses hit them. Thread-safe. */
#pragma once

#include "dwarf/line_table.h"
#include "dwarf/scope.h"

struct function {
	u64 offset;
	struct once read;
	struct function_body *body;
};

/* Code that several functions claim. */
struct folded_functions {
	u64 start;
	size_t first, count; /* in `claims` */
	struct once settled;
	u32 chosen;
};

struct function_list {
	struct once scanned;
	bool is_complete;
	VEC(struct function) functions;
	VEC(struct folded_functions) folds;
	range_list claims;
	struct range_map by_address;
};

/*
 * Zeroed when nothing has been read. Nearly all functions lie at the top of their unit or in
 * namespaces. The insides of types and of other functions are searched only for an address that
 * is in none of those.
 */
struct functions {
	struct function_list outer, all;
};

/* The innermost scope at `address`, or NULL. Among folded functions, the one of `lines`. */
struct scope *functions_find(struct functions *functions, const struct unit *unit,
			     const struct line_table *lines, u64 address);
void functions_free(struct functions *functions);

/* NULL if it has none. */
const char *scope_name(struct scope *scope, const struct unit *unit);
