/* How long the blocks between taken branches ran, where the processor records that. */
#pragma once

#include "profile/profile.h"

struct block_time {
	u64 runs, cycles;
	u16 least, most;
};

/* Zeroed when empty. Thread-safe. */
struct block_cycles {
	pthread_mutex_t lock;
	struct interner ends;         /* a DSO's id, and the offset of the branch that ends it */
	VEC(struct block_time) times; /* by id in `ends` */
};

/* Inside a pass's `work`. */
void block_cycles_add(struct block_cycles *blocks, const struct recording *recording,
		      struct batch *batch);
/* No runs if the branch there was never timed. */
struct block_time block_cycles_at(struct block_cycles *blocks, const struct dso *dso, u64 offset);
void block_cycles_free(struct block_cycles *blocks);
