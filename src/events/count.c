#include "events/count.h"

void count_add(struct count *total, const struct count *later)
{
	if (later->is_snapshot)
		total->value = total->estimate = 0;
	total->value += later->value;
	total->estimate += later->estimate;
	total->enabled += later->enabled;
	total->running += later->running;
	total->counters = MAX(total->counters, later->counters);
}

u64 count_estimate(u64 value, u64 enabled, u64 running)
{
	if (running >= enabled || !running)
		return running ? value : 0;

	double estimate = (double)value * (double)enabled / (double)running + 0.5;

	return estimate < (double)UINT64_MAX ? (u64)estimate : UINT64_MAX;
}
