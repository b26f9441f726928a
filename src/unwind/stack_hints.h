/*
 * Where each thread's last stack had its outer return addresses. The next one mostly has them in
 * the same places, and fetching those together spares the unwinder a cache miss for each in turn.
 */
#pragma once

#include "perfdata/sample.h"
#include "unwind/unwinder.h"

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

/*
 * Fetches from the stack copy in `coming`, taking that for a sample which is laid out like the one
 * in `record`, but for the length of its chain. If it is not, the fetching is in vain.
 */
void stack_hints_fetch_ahead(const struct stack_hints *hints, struct unwinder *unwinder,
			     const struct arch *arch, const struct event *event,
			     const struct sample_fields *fields, const u8 *record,
			     struct bytes coming);
void stack_hints_learn(struct stack_hints *hints, const struct arch *arch,
		       const struct event *event, const struct sample_fields *fields,
		       const struct unwound_frame *frames, size_t count);
