/*
 * The recent samples of a live profile. It owns all its names, so it outlasts the tallies and
 * profiles that it was filled from, and it holds nothing of the samples that it has forgotten.
 */
#pragma once

#include "analysis/tally.h"

/* Zeroed when empty. */
struct history {
	/* For tables_build(). Its query is that of the last history_add(). */
	struct tally tally;
	struct map tasks; /* by tid */
	struct arena arena;
	u64 draws;
};

/* All tallies must be of queries with the same options and events, and none of branches. */
void history_add(struct history *history, struct tally *more);
/* Forgets each sample with a chance of one in eight, which leaves the shares as they are. */
void history_fade(struct history *history);
void history_free(struct history *history);

/* What such fading leaves of a weight. `draws` is the state of the chance. */
struct weight weight_faded(struct weight weight, u64 *draws);
