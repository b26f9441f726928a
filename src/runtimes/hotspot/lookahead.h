/*
 * Generated code has no unwind tables. But a frame that is half built, half taken down, or of no
 * fixed size is in a known state some instructions later, so these are run on a copy of it.
 */
#pragma once

#include "dwarf/expression.h"
#include "runtimes/hotspot/blob.h"

#define MOST_LOOKAHEAD_STORES 96
/* A stack pointer that has been aligned or computed goes on from here, so that pushes still work.
 */
#define UNKNOWN_STACK BIT(60)

struct lookahead {
	struct frame_state frame;
	struct stored_word {
		u64 address, value;
		bool is_known;
	} stores[MOST_LOOKAHEAD_STORES];
	size_t store_count;
	bool lacks_copy; /* a word beyond the stack copy was needed */

	/* For LOOKAHEAD_JUMPED */
	bool is_computed_jump;
	u8 jump_register; /* NO_REGISTER if the target is in none */
};

enum lookahead_end {
	LOOKAHEAD_AT_GOAL,
	LOOKAHEAD_RETURNED, /* the registers are the caller's */
	LOOKAHEAD_JUMPED,   /* every way leads out of the blob, or to a computed address */
	LOOKAHEAD_TIRED,    /* in a loop. The stack pointer is as it was with the least pushed. */
	LOOKAHEAD_LOST
};

struct lookahead_plan {
	const struct code_blob *blob;
	unsigned most_instructions;
	/* Asked before each instruction, unless it is NULL. */
	bool (*is_goal)(const struct lookahead_plan *plan, u64 address,
			const struct instruction *instruction);
	const void *context;
};

/* The state before any instruction. */
void lookahead_start(struct lookahead *ahead, const struct frame_state *frame);
/* From the program counter of `frame`. Calls are taken to return and to change nothing. */
enum lookahead_end lookahead_run(struct lookahead *ahead, const struct frame_state *frame,
				 const struct jvm *jvm, const struct lookahead_plan *plan);
/* Sets a register to a word of the stack as it then is, or else makes it unknown. */
bool lookahead_load(struct lookahead *ahead, u8 index, u64 address);
