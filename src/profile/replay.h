/* The pipeline's first stage: reads records in order, and replays forks, names and mappings. */
#pragma once

#include "profile/jit_replay.h"
#include "profile/parallelism.h"

/* A record's task and mappings as of its time, kept so that any thread can unwind it later. */
struct sample_context {
	u16 record; /* index in the record batch */
	u16 event, parallelism;
	bool comm_is_known;
	u64 counted; /* the period of a sampled read; else 0 */
	const struct task *task;
	const char *comm;
	const struct address_space *user_space, *kernel_space;
};

#define BATCH_RECORDS 512

/* Consecutive records. Their address spaces stay valid until the batch is finished. */
struct record_batch {
	struct record records[BATCH_RECORDS];
	size_t record_count; /* 0 at the end */
	size_t bytes;
	bool has_stretches; /* with no more than BATCH_RECORDS samples in all */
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
	bool wants_parallelism;
	struct parallelism parallelism;
	bool takes_stretches; /* see perfdata/stretches.h; each has one context */
	size_t next_row;      /* of summed samples */
};

/* After an error, the record batch holds what came before it. */
struct error *replay_next(struct replay *replay, struct record_batch *record_batch);
/* What that does with summed samples. */
void replay_summed(struct replay *replay, struct record_batch *record_batch);
void replay_free(struct replay *replay);

struct error *malformed_record(const struct recording *recording, const struct record *record);
