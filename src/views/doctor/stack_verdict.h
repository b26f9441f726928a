/* Whether a sample has every frame up to the start of its thread, and if not, why. */
#pragma once

#include "profile/profile.h"
#include "unwind/frame_shape.h"

enum stack_verdict {
	VERDICT_COMPLETE,
	VERDICT_NO_CALL_GRAPH, /* its event asked for none */
	VERDICT_NO_STACK,
	VERDICT_NO_USER_STACK,
	VERDICT_EXEC_OR_EXIT,
	VERDICT_SKIPS_CALLERS,
	VERDICT_UNCHECKED, /* it reaches the root, through code whose rules are not at hand */
	VERDICT_UNCERTAIN, /* a recorded chain that ends in a function with no name */
	VERDICT_COPY_TOO_SMALL,
	VERDICT_COPY_ENDS_EARLY,
	VERDICT_NO_RULE,
	VERDICT_RETURN_NOT_SAVED,
	VERDICT_STACK_SWITCH,
	VERDICT_FILE_MISSING,
	VERDICT_NO_PROGRESS,
	VERDICT_BAD_ADDRESS,
	VERDICT_SKID,
	VERDICT_RUNTIME_FAILED,
	VERDICT_DEPTH_LIMIT,
	VERDICT_NO_FRAME_POINTER,
	VERDICT_COUNT
};

static inline bool verdict_is_cut(enum stack_verdict verdict)
{
	return verdict > VERDICT_UNCERTAIN;
}

/* One worker's. The caller sets all but `traits`. */
struct stack_judge {
	const struct profile *profile;
	u32 max_stack; /* that of the pass */
	/* Without it no unwind table is loaded, and verdict_is_cut() is all that can be asked. */
	bool reads_rules;
	VEC(u16) traits; /* by location */
};

/*
 * For a pass with NEED_STACKS and NEED_SYMBOLS. `blamed` is the frame after which callers are
 * missing, else the outermost mapped one, else the sample's own location.
 */
enum stack_verdict stack_judge(struct stack_judge *judge, const struct sample *sample,
			       const struct location **blamed);
/* Adds each caller in user code to the count of the source that gave it. */
void stack_count_sources(struct stack_judge *judge, const struct sample *sample,
			 u64 counts[SOURCE_COUNT]);
void stack_judge_free(struct stack_judge *judge);
