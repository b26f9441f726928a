/*
 * One thread's small table of compiled rules, by run-time address. Behind it, each object's tables
 * have a map by file offset, which serves every thread, and every process that maps the object.
 */
#pragma once

#include "unwind/rule.h"

#define CACHE_INDEX_BITS 12

struct cache_line {
	u64 address, address_space;
	struct fast_rule fast;
	const struct frame_rule *rule; /* NULL in an unused line */
};

#define CALLED_FUNCTION_LINES 1024

struct called_function {
	u64 return_address, address_space;
	u64 start, end; /* at run time; empty if the call does not tell */
};

/* What skipped_caller.h has found. */
struct skipped_callers {
	struct called_function called[CALLED_FUNCTION_LINES];
	struct interner pairs; /* of a caller and a callee */
	VEC(u64) places;       /* by pair: where the caller is, or 0 */
};

/* Zeroed when empty. Leaves are many and seldom repeat, so they have lines of their own. */
struct rule_cache {
	struct cache_line returns[1 << CACHE_INDEX_BITS], leaves[1 << CACHE_INDEX_BITS];
	struct interner rules; /* of code without tables */
	struct skipped_callers skipped;
};

/* Whose addresses are being looked up. */
struct cache_view {
	struct rule_cache *cache;
	const struct unwind_request *request;
	const struct arch *arch; /* the task's */
	u64 address_space;
};

void rule_cache_free(struct rule_cache *cache);
void rule_cache_fill(const struct cache_view *view, u64 address, bool is_return,
		     struct cache_line *line);

static inline struct cache_line *rule_cache_line(struct cache_line *lines, u64 address)
{
	return &lines[(address ^ address >> CACHE_INDEX_BITS) & (BIT(CACHE_INDEX_BITS) - 1)];
}

/* A return address keeps its Thumb bit. Outside any code, the rule ends with STACK_BAD_ADDRESS. */
static inline const struct frame_rule *rule_cache_find(const struct cache_view *view, u64 address,
						       bool is_return)
{
	struct cache_line *line =
		rule_cache_line(is_return ? view->cache->returns : view->cache->leaves, address);

	if (line->address != address || line->address_space != view->address_space || !line->rule)
		rule_cache_fill(view, address, is_return, line);
	return line->rule;
}
