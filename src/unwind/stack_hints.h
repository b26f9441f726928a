/*
 * Where each thread's last stack had its outer return addresses. The next one mostly has them in
 * the same places, and fetching those together spares the unwinder a cache miss for each in turn.
 */
#pragma once

#include "unwind/request.h"

#define HINTED_THREADS 32
#define HINTS_PER_THREAD 15

struct thread_hints {
	u32 count;
	u32 places[HINTS_PER_THREAD]; /* the low halves of addresses, outermost first */
};

/* Zeroed when fresh. Threads share entries, since a wrong hint does no harm. */
struct stack_hints {
	struct thread_hints threads[HINTED_THREADS];
};

/* Call these two before and after a copy that starts at `address` is unwound. */
void stack_hints_fetch(const struct stack_hints *hints, s32 tid, struct bytes copy, u64 address);
void stack_hints_learn(struct stack_hints *hints, s32 tid, u64 address,
		       const struct unwound_frame *frames, size_t count);
