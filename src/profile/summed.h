/*
 * Samples that come summed by stack, as a fleet's store gives them, in place of a recording's
 * records. Each row goes through a pass as one sample that counts for many. It has no time, no
 * process and no CPU.
 */
#pragma once

#include "profile/sample.h"

/* Code that was named where it ran. */
struct given_name {
	const struct symbol *symbol; /* or NULL */
	const struct source_frame *source;
	u32 source_count;
};

struct summed_stack {
	const char *comm;
	const struct frame *frames; /* innermost first */
	struct frame ip;
	u32 frame_count, chained_count;
	u8 mode, end;
	bool has_program, has_restored_caller;
};

struct summed_row {
	const struct summed_stack *stack;
	const char *const *labels; /* each "NAME=VALUE"; ends with NULL */
	u64 samples, period;
	u32 event;
};

struct summed_samples {
	VEC(struct summed_row) rows;
	struct map names; /* a given_name by offset, in any DSO that `has_given_names` */
	struct interner label_names;
	struct address_space spaces[2]; /* by `has_program` */
	struct task task;
	struct arena arena;
};

static inline const struct summed_row *sample_row(const struct sample *sample)
{
	return unlikely(sample->event->is_summed) ? (const void *)sample->record.bytes : NULL;
}

/* How many samples it stands for. */
static inline u64 sample_count(const struct sample *sample)
{
	return unlikely(sample->event->is_summed) ? sample_row(sample)->samples
						  : 1 + sample->repeats;
}

/* NULL if the row lacks it. */
const char *summed_row_label(const struct summed_row *row, const char *name);
void summed_samples_free(struct summed_samples *summed);
