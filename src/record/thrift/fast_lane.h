/*
 * Takes samples straight from the rings, past the backlog and the sorting. A sample may overtake
 * other records as long as none of them changes its task. A stack is unwound where it lies, so of
 * a copy of 64 KiB only the few words with return addresses are ever read. Samples that tell of no
 * new file are written from where they lie.
 */
#pragma once

#include "record/ring_reader.h"
#include "record/thrift/familiar.h"
#include "record/thrift/pending_tasks.h"

/* What a round takes from a ring. */
struct ring_share {
	size_t size;
	size_t familiar; /* of that, at its start: it is to be written from the ring */
};

/* Zeroed when fresh. */
struct fast_lane {
	/* The owner notes the records that it has taken but not yet processed. */
	struct pending_tasks pending;
	bool may_lend; /* the owner says whether writer_take_back() would work */
	VEC(struct ring_share) shares;
	size_t largest_share;
	VEC(struct bytes) loans;
	struct encoder batch;
	struct buffer joined;
};

void fast_lane_free(struct fast_lane *lane);

/*
 * Gives `processor` those samples that need not wait, and leaves all else to the reader's backlog.
 * False if the rings are still to be emptied.
 */
bool fast_lane_run(struct fast_lane *lane, struct ring_reader *reader,
		   struct record_processor *processor, struct thread_race *race);
