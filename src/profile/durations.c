#include "profile/durations.h"

#include <math.h>

double durations_mean(const struct durations *durations)
{
	return durations->count ? (double)durations->total / (double)durations->count : 0;
}

/* Welford's method, which does not cancel as a sum of squares does. */
void durations_add(struct durations *durations, u64 nanoseconds)
{
	double from_old_mean = (double)nanoseconds - durations_mean(durations);

	durations->shortest =
		durations->count ? MIN(durations->shortest, nanoseconds) : nanoseconds;
	durations->longest = MAX(durations->longest, nanoseconds);
	durations->total += nanoseconds;
	durations->count++;
	durations->squared_deviations +=
		from_old_mean * ((double)nanoseconds - durations_mean(durations));
}

double durations_relative_error(const struct durations *durations)
{
	double count = (double)durations->count;

	if (durations->count < 2 || !durations->total || durations->squared_deviations <= 0)
		return 0;
	return 100 * sqrt(durations->squared_deviations / (count - 1) / count) /
	       durations_mean(durations);
}
