/* A recording with all that is needed to unwind and name it, and parallel passes over it. */
#pragma once

#include "profile/changed_files.h"
#include "profile/filter.h"
#include "tracepoint/tracepoint.h"

/* More frames than a record of 64 KiB can lead to, so by default no stack is cut. */
#define LARGEST_MAX_STACK 65536
#define DEFAULT_MAX_STACK LARGEST_MAX_STACK
#define LOST_RECORDS_NOTE "records were lost while recording"

/* Whether to add an event for the time that threads spent off the CPU; see off_cpu.h. */
enum off_cpu_choice {
	OFF_CPU_IF_POSSIBLE,
	OFF_CPU_IF_RECORDED, /* only for a recording that was made for it */
	OFF_CPU_ALWAYS,
	OFF_CPU_NEVER /* for whatever describes or copies the recording itself */
};

struct profile_options {
	struct search_paths paths;
	struct naming_options naming;
	struct filter_options filter;
	enum off_cpu_choice off_cpu;
	bool wall;     /* all samples are of one event, for time on and off the CPU together */
	unsigned jobs; /* 0 for all cores */
	bool uses_huge_pages;  /* see sys/heap.h */
	u64 archive_limit_mib; /* 0 for the default */
	/* Called now and then from any one thread, as recording_progress(). May be NULL. */
	void (*progress)(void *context, double done);
	void *progress_context;
};

struct profile {
	struct recording *recording;
	struct profile_options options; /* with `jobs` settled */
	struct origin origin;
	struct filter *filter;
	struct warnings *warnings;
	struct tracing_data *tracing;       /* NULL without tracepoints */
	const struct off_cpu_plan *off_cpu; /* NULL unless an event was added for it */

	struct dsos dsos;
	struct tasks *tasks;
	struct finder *finder;
	struct naming *naming;
	struct location_table *location_table;
	struct unpacked *archive; /* NULL unless the recording came in one */
	bool has_prefetched;
	struct change_polling changes;
};

/* `path` is a recording, an archive that holds one, or "-". `warnings` must outlive the profile. */
struct error *profile_open(const char *path, const struct profile_options *options,
			   struct warnings *warnings, struct profile **profile);
/* For a program that is about to end without profile_free(). */
void profile_remove_unpacked(struct profile *profile);

/* Takes over `recording`, also on failure. The strings in `options` must outlive the profile. */
struct error *profile_new(struct recording *recording, const struct profile_options *options,
			  struct profile **result);
void profile_free(struct profile *profile);

/* NULL unless the event is a tracepoint whose format is in the recording. */
const struct trace_format *profile_trace_format(const struct profile *profile,
						const struct event *event);
/* For whatever else there is to know of a DSO. Thread-safe. NULL for anonymous data. */
struct symbolizer *profile_symbolizer(struct profile *profile, const struct dso *dso);
const char *remedy_for_losses(const struct record_counts *counts);

/* What a pass wants done for it. Each costs time. */
enum {
	NEED_STACKS = 1 << 0,
	NEED_SYMBOLS = 1 << 1,
	NEED_LINES = 1 << 2,
	NEED_INLINES = 1 << 3,
	NEED_RECORDS = 1 << 4, /* those that are not samples, too */
	NEED_HIDDEN = 1 << 5,
	NEED_UNFILTERED = 1 << 6, /* the filters on time, CPU and thread are left to the pass */
	NEED_NOTHING_DERIVED = 1 << 7, /* only recorded samples; implied by NEED_UNFILTERED */
	/*
	 * For speed: every record, with only its `record`, `event`, `time`, `pid`, `tid`, `cpu` and
	 * `raw` set. Goes with NEED_UNFILTERED, and with no filter on names.
	 */
	NEED_ONLY_FIELDS = 1 << 8,
};

/* Consecutive samples. Where one batch ends and the next begins must not show in any output. */
struct batch {
	const struct sample *samples;
	size_t count;
	unsigned worker;    /* below options.jobs, for private tables; valid in `work` */
	struct buffer text; /* empty at first; carries output from `work` to `finish` */
	struct resolver *resolver;
};

/* An error from either function ends the pass, and is its result. */
struct pass {
	unsigned needs;
	u32 max_stack; /* frames, before inlines are added; 0 for DEFAULT_MAX_STACK */
	/*
	 * Runs before `work`, one batch after another, for what depends on all that came before.
	 * Locations have no names yet. What it leaves in the batch's `text` reaches `work`. May be
	 * NULL.
	 */
	void (*follow)(void *context, struct batch *batch);
	/* Runs on all cores and in any order, unless `sequential`: then one batch after another.
	 * May be NULL after `follow`. */
	struct error *(*work)(void *context, struct batch *batch);
	bool sequential;
	/* Runs after `work`, one batch after another. May be NULL. */
	struct error *(*finish)(void *context, struct batch *batch);
	void *context;
};

/* Reads the recording from its start. Only a recording that can rewind allows a second pass. */
struct error *profile_run(struct profile *profile, const struct pass *pass);
/* Reads what a growing recording has gained since the last call. Tasks and names are kept. */
struct error *profile_run_on(struct profile *profile, const struct pass *pass);

/*
 * Inside `work`: names another address of a sample, such as a branch target or a data address,
 * looking in the process first and then in the kernel.
 */
struct frame batch_locate(struct batch *batch, const struct sample *sample, u64 address);
/* Inside `work`: for trace_format_print(). Valid until the next call. */
struct kernel_address_symbolizer batch_kernel_symbolizer(struct batch *batch,
							 const struct sample *sample);
