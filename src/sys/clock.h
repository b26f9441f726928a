/* This machine's clocks, in nanoseconds. */
#pragma once

#include <time.h>

#include "base/types.h"

static inline u64 timespec_ns(struct timespec time)
{
	return (u64)time.tv_sec * NS_PER_SECOND + (u64)time.tv_nsec;
}

static inline u64 clock_now(clockid_t clock)
{
	struct timespec now = { 0 };

	clock_gettime(clock, &now);
	return timespec_ns(now);
}

static inline u64 monotonic_now(void)
{
	return clock_now(CLOCK_MONOTONIC);
}

/* How far this process's time namespace is ahead of the kernel's clock, which stamps samples. */
s64 time_namespace_offset(clockid_t clock);

/* From now to a moment of monotonic_now(); zero if that has passed. */
static inline struct timespec time_until(u64 deadline)
{
	u64 now = monotonic_now(), left = deadline > now ? deadline - now : 0;

	return (struct timespec){ .tv_sec = (time_t)(left / NS_PER_SECOND),
				  .tv_nsec = (long)(left % NS_PER_SECOND) };
}
