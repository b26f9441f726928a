#include "profile/wall_clock.h"

#include <stdio.h>
#include <time.h>

/* Linux's number for it, which is the same on every architecture. */
#define REALTIME_CLOCK_ID 0
#define LARGEST_UTC_OFFSET 86400

static bool samples_have_wall_time(const struct recording *recording)
{
	const struct event_attr *attr = &recording->events.items[0]->attr;

	return attr->flags & ATTR_USE_CLOCKID && attr->clockid == REALTIME_CLOCK_ID;
}

struct error *wall_clock_of(const struct recording *recording, bool utc, struct wall_clock *clock)
{
	*clock = (struct wall_clock){ recording->clock.wall_ns, recording->clock.clock_ns,
				      .steps = &recording->clock_steps };
	if (!recording->clock.present) {
		if (!samples_have_wall_time(recording))
			return error_new("%s has no clock data, so the time of day of its samples "
					 "is unknown; record with -k CLOCK_MONOTONIC, or with afar",
					 recording->path);
		clock->unix_ns = clock->sample_ns = recording->first_sample_time;
	}

	const struct attachment *zone =
		attachments_find(&recording->attachments, ATTACHMENT_TIME_ZONE, NULL);

	if (utc) {
		clock->zone = ZONE_UTC;
	} else if (zone && llabs((s32)zone->key) < LARGEST_UTC_OFFSET) {
		clock->zone = ZONE_OF_RECORDING;
		clock->utc_offset = (s32)zone->key;
	}
	tzset();
	return NULL;
}

void wall_clock_warn_of_zone(const struct wall_clock *clock, const struct recording *recording)
{
	if (clock->zone != ZONE_OF_READER)
		return;

	time_t second = (time_t)(clock->unix_ns / NS_PER_SECOND);
	struct tm calendar;
	char name[32] = "";

	if (localtime_r(&second, &calendar))
		strftime(name, sizeof(name), "%Z, %z", &calendar);
	warnings_add(recording->warnings,
		     "%s: does not tell its time zone, so times of day are in this machine's (%s); "
		     "set TZ or use --utc for another",
		     recording->path, name);
}

bool wall_clock_stretch(const struct wall_clock *clock, size_t index, struct clock_stretch *stretch)
{
	size_t count = clock->steps ? clock->steps->count : 0;
	const struct clock_step *steps = count ? clock->steps->items : NULL;

	if (index > count)
		return false;
	*stretch = (struct clock_stretch){
		0, index < count ? MAX(steps[index].clock_ns, 1) - 1 : UINT64_MAX, *clock
	};
	stretch->clock.steps = NULL;
	if (index) {
		stretch->first = stretch->clock.sample_ns = steps[index - 1].clock_ns;
		stretch->clock.unix_ns = steps[index - 1].wall_ns;
	}
	return true;
}

u64 wall_clock_sample_time(const struct wall_clock *clock, u64 unix_ns)
{
	u64 time;

	if (unix_ns < clock->unix_ns)
		return clock->sample_ns - MIN(clock->sample_ns, clock->unix_ns - unix_ns);
	return __builtin_add_overflow(clock->sample_ns, unix_ns - clock->unix_ns, &time)
		       ? UINT64_MAX
		       : time;
}

s32 wall_clock_utc_offset(const struct wall_clock *clock, s64 unix_seconds)
{
	time_t second = (time_t)unix_seconds;
	struct tm calendar;

	if (clock->zone != ZONE_OF_READER)
		return clock->utc_offset;
	return localtime_r(&second, &calendar) ? (s32)calendar.tm_gmtoff : 0;
}

static void fill_cache(struct calendar_cache *cache, const struct wall_clock *clock, u64 second)
{
	s32 offset = wall_clock_utc_offset(clock, (s64)second);
	time_t shifted = (time_t)second + offset;
	struct tm calendar = { 0 };
	int minutes = abs(offset / 60);

	gmtime_r(&shifted, &calendar);
	strftime(cache->date_and_time, sizeof(cache->date_and_time), "%F %T", &calendar);
	cache->second = second;
	if (clock->zone == ZONE_UTC)
		strcpy(cache->zone, "Z");
	else if (clock->zone == ZONE_OF_RECORDING)
		snprintf(cache->zone, sizeof(cache->zone), "%c%02d:%02d", offset < 0 ? '-' : '+',
			 minutes / 60, minutes % 60);
}

void buffer_time_of_day(struct buffer *out, const struct wall_clock *clock, u64 time,
			bool nanoseconds, struct calendar_cache *cache)
{
	u64 unix_ns = wall_clock_unix_ns(clock, time), fraction = unix_ns % NS_PER_SECOND;

	if (unix_ns / NS_PER_SECOND != cache->second || !cache->date_and_time[0])
		fill_cache(cache, clock, unix_ns / NS_PER_SECOND);
	buffer_string(out, cache->date_and_time);
	buffer_char(out, '.');
	buffer_zero_padded(out, nanoseconds ? fraction : fraction / NS_PER_MICROSECOND,
			   nanoseconds ? 9 : 6);
	buffer_string(out, cache->zone);
}
