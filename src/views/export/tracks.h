/* The samples of a stack set, apart by event and thread. */
#pragma once

#include "stacks/stack_set.h"

struct track {
	u32 event;
	const struct named_thread *thread;
	struct weight total;
	u32 first_stack, end_stack;
	VEC(struct timed_sample) samples; /* by time */
};

typedef VEC(struct track) track_list;

/* In the order of the set's stacks. */
track_list tracks_of(const struct stack_set *set);
void tracks_free(track_list *tracks);
