/* A function and the calls that were inlined into it, by address. */
#pragma once

#include "dwarf/range_map.h"

/* A function, or a call that was inlined into it. */
struct scope {
	u64 offset; /* of its entry */
	const char *_Atomic name;
	u32 caller_distance; /* how many scopes back its caller is; 0 for a function */
	u32 call_file, call_line;
};

struct function_body {
	VEC(struct scope) scopes; /* callers first */
	struct range_map by_address;
};

static inline struct scope *function_body_find(const struct function_body *body, u64 address)
{
	u32 index = range_map_find(&body->by_address, address);

	return index == RANGE_ABSENT ? NULL : &body->scopes.items[index];
}

static inline struct scope *scope_caller(struct scope *scope)
{
	return scope->caller_distance ? scope - scope->caller_distance : NULL;
}
