/* Which samples a command looks at. */
#pragma once

#include "profile/core_events.h"
#include "profile/sample.h"
#include "profile/time_ranges.h"

/* The options' texts; NULL for no limit. Lists have commas, and "file://PATH" for one in a file. */
struct filter_options {
	const char *comms, *dsos, *symbols, *pids, *tids;
	const char *cpus; /* "0,2-3" */
	const char *time; /* "START,STOP", several with spaces; "10%/2", "0%-10%" */
	bool utc;         /* times of day, here and in output, are in UTC */
	struct core_options cores;
};

struct filter;

/* Percentages of time may have to read the whole recording once, and rewind it. */
struct error *filter_new(const struct filter_options *options, struct recording *recording,
			 struct filter **filter);
void filter_free(struct filter *filter);

const struct core_events *filter_cores(const struct filter *filter);
bool filter_needs_symbols(const struct filter *filter);
/* False if filter_admits() and filter_shows_thread() would let everything pass. */
bool filter_judges_samples(const struct filter *filter);
const time_range_list *filter_times(const struct filter *filter);
/* The filter on time and CPU. A sample that fails it does not count, even in totals. */
bool filter_admits(const struct filter *filter, u64 time, u32 cpu);
/* The filter on threads. A sample that fails this one or that on names is only hidden. */
bool filter_shows_thread(const struct filter *filter, s32 pid, s32 tid, const char *comm);
/* By file and symbol. */
bool filter_shows_frame(const struct filter *filter, const struct frame *frame);
