/*
 * Finds a frame register whose value was lost. On s390x a leaf function keeps its caller's in a
 * floating-point register, and a sample has those only as of the last context switch.
 */
#pragma once

#include "dwarf/expression.h"
#include "unwind/cache.h"

enum search_result {
	SEARCH_FAILED,
	SEARCH_PROVEN,
	/*
	 * It is the only such frame in the copy. That proves it once the copy is known to hold the
	 * whole stack; until then it may be left over from an earlier, deeper call.
	 */
	SEARCH_UNRIVALLED
};

/* Sets the frame register unless it fails. `rule` has a `frame_size` that is not unknown. */
enum search_result search_frame_register(const struct cache_view *view,
					 const struct frame_rule *rule, struct frame_state *frame);
