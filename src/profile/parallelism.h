/* How many of the recorded threads were on a CPU at once, from the records of context switches. */
#pragma once

#include "base/interner.h"
#include "perfdata/record.h"

/* Zeroed at first. Records must come in the order of time. */
struct parallelism {
	struct interner tids;
	VEC(u8) states; /* by id in `tids` */
	u32 running;
};

/* For each record that is not a sample. */
void parallelism_notice(struct parallelism *parallelism, const struct record *record,
			const struct event *event);
/* At a sample of that thread, which counts itself. From 1 to `cpus`, unless that is 0. */
u16 parallelism_at_sample(struct parallelism *parallelism, s32 tid, u32 cpus);
void parallelism_free(struct parallelism *parallelism);
