/* The agent's work: samples without end, and hands the sums of each interval to the dispatch. */
#pragma once

#include "fleet/dispatch.h"
#include "record/live/live_source.h"
#include "sys/signals.h"

struct sampler_options {
	struct live_options live;
	struct dispatch_options dispatch;
	u64 interval;           /* in nanoseconds */
	u64 most_batches;       /* 0 for no limit */
	const char *raw_folder; /* gets the samples as recordings too; or NULL */
};

/* Until a signal asks to stop, or the target ends. The last batch is shorter. */
struct error *sampler_run(struct event_list *event_list, const struct target *target,
			  const struct sampler_options *options, struct held_signals *signals);
