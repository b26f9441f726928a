/* Moments and lengths of time as text. */
#pragma once

#include "base/buffer.h"
#include "profile/wall_clock.h"

/* "%*u.%06u": a sample's time in seconds. `width` counts the fraction too. */
void buffer_seconds(struct buffer *out, u64 time, int width);
/* "%*u.%03u": cut, not rounded, as in perf. `width` counts the fraction too. */
void buffer_milliseconds(struct buffer *out, u64 nanoseconds, int width);
/* "12.346 ms", in the unit that suits it. `width` counts the unit too. */
void buffer_duration(struct buffer *out, u64 nanoseconds, int decimals, int width);

/* Remembers the last second's text, so each thread needs its own. Zeroed at first. */
struct calendar_cache {
	u64 second;
	char date_and_time[32], zone[16];
};

/* "2024-03-01 12:30:05.123456+01:00". The zone is left out where it is only this machine's. */
void buffer_time_of_day(struct buffer *out, const struct wall_clock *clock, u64 time,
			bool nanoseconds, struct calendar_cache *cache);
