/* What an event has counted in some time, and for how much of it. */
#pragma once

#include "base/types.h"

struct count {
	u64 value;
	u64 estimate;         /* of the value, had the event held a counter all the time */
	u64 enabled, running; /* in nanoseconds */
	u32 counters;         /* how many were added up; 0 if the event is not counted here */
	bool is_snapshot;     /* a level, which a later one replaces */
};

void count_add(struct count *total, const struct count *later);
/* `value` * `enabled` / `running`, and 0 for an event that never ran. */
u64 count_estimate(u64 value, u64 enabled, u64 running);
