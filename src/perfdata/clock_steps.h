/* When the wall clock jumped against the samples' clock: it was set, or the machine slept. */
#pragma once

#include <stdatomic.h>

#include "base/arena.h"
#include "perfdata/encoder.h"

/* The first moment after a jump, by both clocks. */
struct clock_step {
	u64 clock_ns, wall_ns;
};

/* Zeroed when empty. One thread may add steps, as a pipe tells of them, while others look. */
struct clock_steps {
	_Atomic(struct clock_step *) items; /* oldest first */
	atomic_size_t count;
	size_t capacity;
	struct arena arena;
};

/* Passes over a step that is not later than all others, as when a recording is read again. */
void clock_steps_add(struct clock_steps *steps, struct clock_step step);
/* The latest at or before that time, or NULL. */
const struct clock_step *clock_steps_find(const struct clock_steps *steps, u64 clock_ns);
void clock_steps_free(struct clock_steps *steps);

/* Appends it to a section of attachments. */
void encode_clock_step(struct encoder *section, struct clock_step step);
