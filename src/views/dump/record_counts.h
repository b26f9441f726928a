/* The counts that --stats prints, and that end a dump. */
#pragma once

#include "base/buffer.h"
#include "profile/profile.h"

struct event_record_counts {
	u64 samples, lost, dropped_by_bpf;
};

/* What the recording's own counts lack: the samples of each event. Zeroed when empty. */
struct record_histogram {
	VEC(struct event_record_counts) events;
};

/* The batch comes from a pass with NEED_RECORDS. */
void record_histogram_add(struct record_histogram *histogram, const struct batch *batch);
/* Once the pass is over. */
void record_histogram_print(const struct record_histogram *histogram,
			    const struct recording *recording, struct buffer *out);
