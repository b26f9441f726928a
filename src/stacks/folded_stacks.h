/* Folded stacks, as flame-graph tools write them: lines of "outer;inner COUNT". */
#pragma once

#include "base/error.h"
#include "base/vec.h"

struct folded_line {
	struct bytes stack; /* points into the text */
	u64 count;          /* never 0 */
};

/* Zeroed when empty. */
struct folded_stacks {
	VEC(struct folded_line) lines;
	u64 unit;             /* what one sample counts */
	bool unit_is_a_guess; /* the counts are periods of varying length */
};

struct error *folded_stacks_parse(const char *path, struct bytes text,
				  struct folded_stacks *folded);
void folded_stacks_free(struct folded_stacks *folded);
/* Takes the innermost name off a stack. False once there is none. */
bool folded_stack_pop(struct bytes *stack, struct bytes *name);
