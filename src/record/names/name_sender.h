/*
 * Decides when kernel symbols, JIT files and programs go among the records: in a pipe ahead of the
 * samples that need them, and in a file now and then, in case it is never finished.
 */
#pragma once

#include "record/mapped_files.h"
#include "record/names/jit_files.h"
#include "record/names/live_kernel.h"

enum name_route {
	NAMES_TO_FILE,
	NAMES_TO_PIPE,
	NAMES_TO_THIS_MACHINE /* a pipe whose reader finds files itself */
};

struct name_sender {
	enum name_route route;
	struct writer *writer;
	struct live_kernel *kernel;
	struct mapped_files *files;
	struct jit_files *jit;
	struct runtimes *runtimes; /* or NULL */

	u64 last_time, last_round; /* of the last look; the time is by monotonic_now() */
};

/* Tells a pipe's reader, in the first section, what it can count on. */
void name_sender_promise(enum name_route route, const struct live_kernel *kernel,
			 struct encoder *attachments);
/* Call it after a sample's hits, before the sample is written. */
void name_sender_precede_sample(struct name_sender *sender, bool has_stack_copy);
/* Says whether the round may be marked as finished, which lets a reader name the round before. */
bool name_sender_end_round(struct name_sender *sender, u64 round);
/* Sends what a pipe still lacks. For a file, fills in its last sections. */
void name_sender_finish(struct name_sender *sender, bool keeps_all_files, struct encoder *build_ids,
			struct encoder *attachments);
