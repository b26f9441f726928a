/* The frames that the chain of records leaves out where Go's runtime switches stacks. */
#pragma once

#include "dwarf/expression.h"
#include "unwind/cache.h"

/* A stack as it grows. Each function here asks about its last frame, which need not be Go's. */
struct go_stack {
	const struct cache_view *view;
	const struct frame_state *frame; /* where unwinding by rules stopped */
	const struct unwound_frame *frames;
	const size_t *count;
};

/* Whether the thread has let go of its goroutine, whose stack another thread may be using. */
bool go_left_goroutine(const struct go_stack *go);

/* Whether its record leads to a second one of its own, and has no return address beside it. */
bool go_has_two_records(const struct go_stack *go);

#define MOST_FRAMES_LEFT_OUT 2

/*
 * For a function without a record of its own: finds its callers up to the owner of the next one,
 * which lies at `record` and returns to `next_return`. Gives their number, or 0 if nothing tells.
 */
size_t go_callers_left_out(const struct go_stack *go, u64 record, u64 next_return,
			   struct unwound_frame callers[MOST_FRAMES_LEFT_OUT]);
