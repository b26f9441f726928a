/* A profile's options and parts, which every stage of a pass can reach. */
#pragma once

#include "profile/event_switch.h"
#include "profile/filter.h"
#include "tracepoint/tracepoint.h"

/* Whether to add an event for the time that threads spent off the CPU; see off_cpu.h. */
enum off_cpu_choice {
	OFF_CPU_IF_POSSIBLE,
	OFF_CPU_IF_RECORDED, /* only for a recording that was made for it */
	OFF_CPU_ALWAYS,
	OFF_CPU_NEVER /* for whatever describes or copies the recording itself */
};

/* Whose samples count. When zeroed, the host's. */
struct guest_options {
	bool guest, host;
	struct guest_files files;
};

struct profile_options {
	struct search_paths paths;
	struct symbol_options symbols;
	struct filter_options filter;
	struct event_switch_options switches;
	struct guest_options guests;
	enum off_cpu_choice off_cpu;
	bool wall; /* all samples are of one event, for time on and off the CPU together */
	bool shows_interpreter; /* as NEED_INTERPRETER, for every pass */
	unsigned jobs;          /* 0 for all cores */
	bool uses_huge_pages;   /* see sys/heap.h */
	u64 archive_limit_mib;  /* 0 for the default */
	/* Called now and then from any one thread, as recording_progress(). May be NULL. */
	void (*progress)(void *context, double done);
	void *progress_context;
};

/* Zeroed at first. */
struct change_polling {
	_Atomic u64 next_time;
	atomic_uint fault_count; /* as of the last check that found nothing */
};

struct profile {
	struct recording *recording;
	struct profile_options options; /* with `jobs` settled */
	struct origin origin;
	struct filter *filter;
	struct event_switch event_switch; /* as far as the pass has read */
	struct warnings *warnings;
	struct tracing_data *tracing;       /* NULL without tracepoints */
	const struct off_cpu_plan *off_cpu; /* NULL unless an event was added for it */

	struct dsos dsos;
	struct tasks *tasks;
	struct finder *finder;
	struct symbolizer_pool *symbolizers;
	struct location_table *location_table;
	struct recorded_sites *sites;
	struct guests *guests;         /* NULL unless their samples count */
	struct summed_samples *summed; /* of a store, in place of records; else NULL */
	struct unpacked *archive;      /* NULL unless the recording came in one */
	bool has_prefetched;
	struct change_polling changes;
};

/* NULL unless the event is a tracepoint whose format is in the recording. */
const struct trace_format *profile_trace_format(const struct profile *profile,
						const struct event *event);
/* Tasks that see through zip files as the profile's own do. */
struct tasks *profile_new_tasks(struct profile *profile, struct dsos *dsos);
/* Forgets all tasks and mappings, for a pass that starts at the first record. */
void profile_restart_tasks(struct profile *profile);
