/* Dates and times of day as people and logs write them. */
#pragma once

#include "profile/wall_clock.h"

struct civil_time {
	bool has_date, has_zone;
	s64 day;                /* since 1970 */
	u32 second, nanosecond; /* of the day, and of that second */
	s32 utc_offset;
};

/*
 * Reads "14:03", "14:03:07.25", "2024-03-01", or a date and a time with "T" or a space between.
 * A time may end in "Z", "+01", "+0100" or "+01:00". Moves `text` only on success.
 */
bool civil_time_take(const char **text, struct civil_time *civil);

/*
 * Without a date: on the first day that has it nearest to `first` to `last`. All three count
 * nanoseconds since 1970, and only the zone of `clock` matters.
 */
u64 civil_time_nearest(const struct civil_time *civil, const struct wall_clock *clock, u64 first,
		       u64 last);
