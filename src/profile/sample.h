/* Samples with their stacks unwound and named. */
#pragma once

#include "base/once.h"
#include "perfdata/sample.h"
#include "symbols/symbolizer.h"
#include "tasks/tasks.h"
#include "unwind/unwinder.h"

/* A distinct place in a DSO. It is named once, and lives as long as the profile. */
struct location {
	const struct dso *dso; /* NULL in the one location of all unmapped addresses */
	u64 offset;
	u32 id; /* dense, for tables of one's own; depends on timing, so it must not reach any
		   output */
	bool is_return; /* a return address, which is named after the call before it */

	const struct symbol *symbol; /* with NEED_SYMBOLS; NULL if unknown */
	/*
	 * With NEED_INLINES, as symbolizer_source_frames(): all but the last are inlined. With
	 * NEED_LINES alone, just the line. None if there is no debug information.
	 */
	u32 source_count;
	const struct source_frame *source;

	struct once named;
};

struct frame {
	u64 address; /* at run time; as in perf, an unwound return address less one */
	const struct location *location;
};

/* With NEED_RECORDS this also stands for other records, which have no ip, period or frames. */
struct sample {
	struct record record;      /* its bytes last until the batch is finished */
	const struct event *event; /* for a group's sampled read, the member's */
	u64 time, period;
	s32 pid, tid; /* -1 if not recorded */
	u32 cpu;      /* NO_CPU if not recorded */
	u8 mode;      /* enum cpu_mode */
	u8 stack_end; /* enum stack_end */
	bool hidden;  /* by a filter on thread, file or symbol; given only with NEED_HIDDEN */
	bool has_restored_caller; /* the leaf's, which the kernel's chain had skipped */
	bool has_short_copy;      /* with STACK_COPY_EXHAUSTED: the kernel copied less than asked */
	bool comm_is_known;       /* else `comm` is ":TID" */
	u16 parallelism; /* with NEED_PARALLELISM: the threads on a CPU then; 0 if it is derived */
	u32 repeats;     /* with `sums_repeats`: further samples that it stands for */

	const char *comm;        /* at that moment. Equal names are equal pointers, which last */
	const struct task *task; /* never NULL. Its names can be read once the pass is over */
	struct frame ip;

	/* With NEED_STACKS: the kernel's chain, then the unwound frames, innermost first. */
	const struct frame *frames;
	u32 frame_count;
	/* Of an unwound stack: its last frames, which the chain of frame pointers gave. */
	u32 chained_count;
	struct bytes raw;

	const struct address_space *user_space, *kernel_space;
};

/* The fields that few commands need. */
static inline void sample_all_fields(const struct sample *sample, const struct recording *recording,
				     struct sample_fields *fields)
{
	sample_decode(&sample->record, recording->events.items[sample->record.event], fields);
}
