/* Waits on user locks, from futex calls, and on the kernel's, from lock:contention_*. */
#pragma once

#include "profile/profile.h"
#include "views/lock/lock_table.h"

struct contention_options {
	bool by_thread;  /* a row for each thread that waited */
	bool by_address; /* in the kernel too, a row for each lock; else for each caller */
	unsigned stack_depth;
};

/* Reads the recording, within its filter, into the empty `table`. */
struct error *contention_measure(struct profile *profile, const struct contention_options *options,
				 struct lock_table *table);
