/* Which samples a command looks at. */
#pragma once

#include "profile/core_events.h"
#include "profile/sample.h"
#include "profile/time_ranges.h"

/* The options' texts; NULL for no limit. Lists have commas, and "file://PATH" for one in a file. */
struct filter_options {
	const char *comms, *dsos, *symbols, *pids, *tids;
	const char *cpus;   /* "0,2-3" */
	const char *socket; /* its number */
	u64 address_range;  /* so many bytes match from each address in `symbols`; 0 for one */
	const char *time;   /* "START,STOP", several with spaces; "10%/2", "0%-10%" */
	bool utc;           /* times of day, here and in output, are in UTC */
	struct core_options cores;
};

/* In the order in which they are applied. */
enum filter_kind {
	FILTER_TIME,
	FILTER_CPU,
	FILTER_PID,
	FILTER_TID,
	FILTER_COMM,
	FILTER_CORES,
	FILTER_DSO,
	FILTER_SYMBOL,
	FILTER_UNRESOLVED, /* which views apply themselves */
	FILTER_KINDS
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

/* From now on each pass adds up the periods that the filters drop. The others do nothing before. */
void filter_start_tally(struct filter *filter, size_t event_count);
void filter_clear_tally(const struct filter *filter);
/* On any thread. */
void filter_tally(const struct filter *filter, const struct event *event, enum filter_kind kind,
		  u64 period);
/* Counts a sample against the first filter that drops it. Its `ip` may have no location yet. */
void filter_tally_sample(const struct filter *filter, const struct sample *sample);
/* Counts those of the kinds of core that are left out. */
void filter_tally_cores(const struct filter *filter, const struct sample *samples, size_t count);
/* For an event as it is shown, which may stand for several. */
u64 filter_dropped(const struct filter *filter, u32 event, enum filter_kind kind);
