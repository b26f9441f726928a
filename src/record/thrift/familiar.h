/* Samples that lie wholly in user pages that were hit before need only be counted and written. */
#pragma once

#include "record/attach.h"
#include "record/record_processor.h"

/* Such samples, side by side. */
struct familiar_run {
	size_t size;
	struct sample_tally tally;
};

/*
 * The run that `records` begin with, which may be empty. The last record need not be whole. With
 * `adds_weight`, the samples count towards making their processes busy ones.
 */
struct familiar_run familiar_run_at(struct record_processor *processor, struct thread_race *race,
				    struct bytes records, bool adds_weight);
