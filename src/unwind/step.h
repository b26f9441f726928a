/* The full interpreter: from all the registers of a frame to those of its caller. */
#pragma once

#include "dwarf/expression.h"
#include "unwind/rule.h"

enum step_result {
	STEP_DONE,
	STEP_AT_ROOT,
	STEP_NEEDS_REGISTER,
	STEP_OUTSIDE_COPY,
	STEP_MALFORMED,
	STEP_STUCK
};

struct stepper {
	struct frame_state frame;
	bool is_return;
	/* A register is unknown because its slot was not copied. */
	bool lost_to_copy;
	/* A register may be unknown only because fast rules did not follow it. */
	bool took_shortcut;
};

/* `rule->method` is not STEP_NONE. The new program counter may still carry a signature. */
enum step_result step_to_caller(struct stepper *stepper, const struct frame_rule *rule);
