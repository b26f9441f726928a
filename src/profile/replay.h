/* The serial stage: reads records in order, and warnings the task and the memory that each one saw.
 */
#pragma once

#include "profile/jit_replay.h"

/* What a record's place in time decides. */
struct sample_context {
	u32 record; /* index in the record batch */
	u16 event;
	bool comm_is_known;
	u64 counted; /* the period of a sampled read; else 0 */
	const struct task *task;
	const char *comm;
	const struct address_space *user_space, *kernel_space;
};

#define BATCH_RECORDS 512

/* Consecutive records. Each record batch is one epoch of the tasks. */
struct record_batch {
	struct record records[BATCH_RECORDS];
	size_t record_count; /* 0 at the end */
	size_t bytes;
	VEC(struct sample_context) contexts;
	const struct arch *arch;
};

struct replay {
	struct profile *profile;
	bool wants_records, skips_tasks;
	const struct arch *arch;
	unsigned arch_guesses;
	struct jit_replay jit;
	struct interner counters; /* (id, tid) */
	VEC(u64) counts;          /* the last value of each */
};

/* After an error, the record batch holds what came before it. */
struct error *replay_next(struct replay *replay, struct record_batch *record_batch);
void replay_free(struct replay *replay);

struct error *malformed_record(const struct recording *recording, const struct record *record);
