/*
 * Where an agent's batches wait for their store, within a bound. It is a folder store itself, whose
 * files are named in order of arrival. One thread adds, and another may take.
 */
#pragma once

#include "fleet/folder_store.h"

#define DEFAULT_SPOOL_SIZE (32 * MIB)

/* Set the first two members; the rest is zeroed. */
struct spool {
	const char *folder;
	u64 limit; /* in bytes */

	bool is_open;
	int fd; /* holds the lock that keeps other agents out */
	pthread_mutex_t lock;
	char *taken; /* the path of the batch that is on its way, or NULL */
};

/* Makes the folder if need be. It does nothing the second time. */
struct error *spool_open(struct spool *spool);
void spool_close(struct spool *spool);

/*
 * Adds a batch, and drops the oldest to make room. `make` writes it, and may be called again: it is
 * told of the samples that the batch must count as dropped, beyond those of earlier calls.
 */
struct error *spool_add(struct spool *spool, struct bytes (*make)(void *context, u64 dropped),
			void *context);
/* The path of the oldest batch, which is not dropped until spool_return(); or NULL. */
const char *spool_take(struct spool *spool);
/* Keeps the taken batch, outside the bound, until an agent that can read it opens the spool. */
struct error *spool_set_aside(struct spool *spool);
struct error *spool_return(struct spool *spool, bool removes);
size_t spool_count(struct spool *spool);
