/* The walks that wait for their samples, which come by another ring and up to two rounds later. */
#pragma once

#include "base/arena.h"
#include "base/map.h"
#include "runtimes/cpython/walk.h"

#define KEPT_ROUNDS 3

/* Zeroed when empty. */
struct walk_queue {
	struct round_of_walks {
		struct map by_tid;
		struct arena arena;
		size_t size;
	} rounds[KEPT_ROUNDS]; /* the newest first */
};

/* Copies a record of the ring, unless it is malformed or the round has reached `limit` bytes. */
void walk_queue_add(struct walk_queue *queue, struct bytes record, size_t limit);
/* The walk of the sample at the monotonic `time`, or NULL. No two samples get the same. */
const struct walk *walk_queue_claim(struct walk_queue *queue, s32 tid, u64 time);
void walk_queue_end_round(struct walk_queue *queue);
void walk_queue_free(struct walk_queue *queue);
