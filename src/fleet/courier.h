/* The agent's thread that takes batches from the spool to the store, so sampling never waits. */
#pragma once

#include "fleet/spool.h"
#include "fleet/store.h"

/* Set the first three members; the rest is zeroed. */
struct courier {
	struct store *store;
	struct spool *spool;
	void (*say)(const char *format, ...) PRINTF_LIKE(1, 2); /* on the courier's thread */

	bool has_thread;
	pthread_t thread;
	pthread_mutex_t lock; /* for the next three */
	pthread_cond_t changed;
	bool has_work, is_ending;

	_Atomic u64 dropped; /* samples of damaged batches, until a new batch counts them */
	bool has_checked_store, is_failing;
};

/* Has it try all that waits. A store that is away gets its next try with the next call. */
struct error *courier_wake(struct courier *courier);
/* Gives it a few seconds for the rest. */
void courier_end(struct courier *courier);
