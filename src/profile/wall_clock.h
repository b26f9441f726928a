/* Between the times of samples and the wall clock. Thread-safe. */
#pragma once

#include "perfdata/recording.h"

enum zone_source {
	ZONE_OF_READER, /* the recording does not tell its zone, so this machine's stands in */
	ZONE_OF_RECORDING,
	ZONE_UTC
};

struct wall_clock {
	u64 unix_ns, sample_ns; /* one moment, by both clocks */
	enum zone_source zone;
	s32 utc_offset;                  /* seconds east; not for ZONE_OF_READER */
	const struct clock_steps *steps; /* later such moments, or NULL */
};

/* The error says that the recording has no clock data. */
struct error *wall_clock_of(const struct recording *recording, bool utc, struct wall_clock *clock);
/* For output with times of day: a warning, if their zone is only a guess. */
void wall_clock_warn_of_zone(const struct wall_clock *clock, const struct recording *recording);

/* Nanoseconds since 1970, UTC. */
static inline u64 wall_clock_unix_ns(const struct wall_clock *clock, u64 sample_time)
{
	const struct clock_step *step =
		clock->steps ? clock_steps_find(clock->steps, sample_time) : NULL;

	return step ? step->wall_ns + (sample_time - step->clock_ns)
		    : clock->unix_ns + (sample_time - clock->sample_ns);
}

/* Sample times, with both ends included, between which the wall clock does not jump. */
struct clock_stretch {
	u64 first, last;
	struct wall_clock clock; /* without steps */
};

/* The stretches in order, from index 0. False after the last. */
bool wall_clock_stretch(const struct wall_clock *clock, size_t index,
			struct clock_stretch *stretch);

/* For a clock without steps. What lies outside the range of sample times gives 0 or UINT64_MAX. */
u64 wall_clock_sample_time(const struct wall_clock *clock, u64 unix_ns);

/* Seconds east of UTC at a moment. */
s32 wall_clock_utc_offset(const struct wall_clock *clock, s64 unix_seconds);

/* Remembers the last second's text, so each thread needs its own. Zeroed at first. */
struct calendar_cache {
	u64 second;
	char date_and_time[32], zone[16];
};

/* "2024-03-01 12:30:05.123456+01:00". The zone is left out where it is only this machine's. */
void buffer_time_of_day(struct buffer *out, const struct wall_clock *clock, u64 time,
			bool nanoseconds, struct calendar_cache *cache);
