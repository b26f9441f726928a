/* The sum, the extremes and the spread of some durations. */
#pragma once

#include "base/types.h"

/* Zeroed when there are none. */
struct durations {
	u64 count, total, shortest, longest;
	double squared_deviations;
};

void durations_add(struct durations *durations, u64 nanoseconds);
double durations_mean(const struct durations *durations);
/* The standard error of the mean, in percent of it, which perf calls "stddev". */
double durations_relative_error(const struct durations *durations);
