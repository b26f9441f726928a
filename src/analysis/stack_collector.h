/* The work that a stack set needs done for each sample: summing those with equal addresses. */
#pragma once

#include "analysis/stack_set.h"

/* Marks a frame that is numbered among its collector's `unmapped`, and not by its location. */
#define UNMAPPED_FRAME UINT32_C(0x80000000)

struct collected_key {
	const struct task *task;
	const char *comm; /* NULL if the task had no name yet */
	s32 pid, tid;
	u32 event;
	u32 frames[]; /* outermost first */
};

struct unmapped_frame {
	u64 address; /* 0 unless stacks are told apart by address */
	u64 kind;    /* enum call_kind */
};

/* One for each worker. Zeroed when empty. */
struct stack_collector {
	struct interner keys;
	VEC(struct weight) weights;       /* by id in `keys` */
	VEC(struct timed_sample) samples; /* their stacks are ids in `keys` */
	u64 first_time, last_time;

	VEC(const struct location *) locations; /* by id */
	struct interner unmapped;
	const struct location *nowhere;

	frame_list frames;
	struct buffer key;
	u8 padding[128]; /* keeps the next worker's fields out of this one's cache lines */
};

void stack_collector_add(struct stack_collector *collector, const struct stack_set_options *options,
			 const struct batch *batch);
void stack_collector_free(struct stack_collector *collector);
