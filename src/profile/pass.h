/* A pass: one read of all samples, with what it needs of each and who gets them. */
#pragma once

#include "profile/sample.h"
#include "tracepoint/tracepoint.h"

/* More frames than a record of 64 KiB can lead to, so by default no stack is cut. */
#define LARGEST_MAX_STACK 65536
#define DEFAULT_MAX_STACK LARGEST_MAX_STACK

/* What the pipeline must work out for each sample of a pass. Each costs time. */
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
	NEED_PARALLELISM = 1 << 9,
	NEED_INTERPRETER = 1 << 10, /* its own frames stay beside those of a runtime */
	/* Code in a file with an id gets no names, and only generated code gets lines. */
	NEED_ONLY_FLEETING_NAMES = 1 << 11,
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
	/* On all cores and in any order, unless `sequential`. May be NULL after `follow`. */
	struct error *(*work)(void *context, struct batch *batch);
	bool sequential;
	/*
	 * `work`, the only function, reads no more of a sample than its event, mode, task, name,
	 * ip, frames, period and sample_count(). One sample may then stand for many; see repeats.h.
	 */
	bool sums_repeats;
	/* Runs after `work`, one batch after another. May be NULL. */
	struct error *(*finish)(void *context, struct batch *batch);
	void *context;
};

/*
 * Inside `work`: names another address of a sample, such as a branch target or a data address,
 * looking in the process first and then in the kernel.
 */
struct frame batch_locate(struct batch *batch, const struct sample *sample, u64 address);
/* Inside `work`: for trace_format_print(). Valid until the next call. */
struct kernel_address_symbolizer batch_kernel_symbolizer(struct batch *batch,
							 const struct sample *sample);
