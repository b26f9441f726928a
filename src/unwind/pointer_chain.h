/* Goes on along frame records where the rules and the copy give out. */
#pragma once

#include "dwarf/expression.h"
#include "unwind/cache.h"

/* A stack whose last frame could not be left. */
struct stuck_stack {
	const struct frame_state *frame; /* of that frame */
	const struct frame_rule *rule;
	u64 first_record; /* the frame pointer with which the walk began */
	u64 address_mask;
	struct unwound_frame *frames;
	size_t count, limit;
};

/*
 * Adds frames if the chain of records meets those of the stack, and for as long as each function
 * is known to keep a record and each return address follows a call. It changes `end` only to say
 * that the root or the limit was reached.
 */
void pointer_chain_follow(const struct cache_view *view, struct stuck_stack *stack,
			  enum stack_end *end);
