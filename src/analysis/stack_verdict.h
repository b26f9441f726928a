/* Whether a sample's stack reaches the start of its thread, and if not, why. */
#pragma once

#include "profile/profile.h"

enum stack_verdict {
	VERDICT_NO_STACK,
	VERDICT_COMPLETE,
	VERDICT_UNCERTAIN, /* a recorded chain that ends in a function with no name */
	VERDICT_COPY_TOO_SMALL,
	VERDICT_NO_RULE,
	VERDICT_FILE_MISSING,
	VERDICT_NO_PROGRESS,
	VERDICT_BAD_ADDRESS,
	VERDICT_DEPTH_LIMIT,
	VERDICT_NO_FRAME_POINTER,
	VERDICT_COUNT
};

static inline bool verdict_is_cut(enum stack_verdict verdict)
{
	return verdict > VERDICT_UNCERTAIN;
}

/* One worker's. Zeroed but for `max_stack`, which is that of the pass. */
struct stack_judge {
	u32 max_stack;
	VEC(u8) roles; /* by location */
};

/* For a pass with NEED_STACKS and NEED_SYMBOLS. `last` is the outermost mapped module, or NULL. */
enum stack_verdict stack_judge(struct stack_judge *judge, const struct sample *sample,
			       const struct module **last);
void stack_judge_free(struct stack_judge *judge);
