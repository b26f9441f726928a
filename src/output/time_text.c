#include "output/time_text.h"

#include <stdio.h>
#include <time.h>

#define NS_PER_MICROSECOND 1000
#define NS_PER_MILLISECOND 1000000

static inline void add_three_digits(char *at, unsigned value)
{
	at[0] = (char)('0' + value / 100);
	at[1] = (char)('0' + value / 10 % 10);
	at[2] = (char)('0' + value % 10);
}

void buffer_seconds(struct buffer *out, u64 time, int width)
{
	unsigned fraction = (unsigned)(time % NS_PER_SECOND) / NS_PER_MICROSECOND;

	buffer_unsigned(out, time / NS_PER_SECOND, MAX(width - 7, 0));

	char *at = buffer_room(out, 7);

	at[0] = '.';
	add_three_digits(at + 1, fraction / 1000);
	add_three_digits(at + 4, fraction % 1000);
	out->size += 7;
}

void buffer_milliseconds(struct buffer *out, u64 nanoseconds, int width)
{
	buffer_unsigned(out, nanoseconds / NS_PER_MILLISECOND, MAX(width - 4, 0));

	char *at = buffer_room(out, 4);

	at[0] = '.';
	add_three_digits(at + 1, (unsigned)(nanoseconds % NS_PER_MILLISECOND) / NS_PER_MICROSECOND);
	out->size += 4;
}

void buffer_duration(struct buffer *out, u64 nanoseconds, int decimals, int width)
{
	size_t start = out->size;
	double value = (double)nanoseconds;

	if (nanoseconds < NS_PER_MICROSECOND)
		buffer_printf(out, "%" PRIu64 " ns", nanoseconds);
	else if (nanoseconds < NS_PER_MILLISECOND)
		buffer_printf(out, "%.*f us", decimals, value / NS_PER_MICROSECOND);
	else if (nanoseconds < NS_PER_SECOND)
		buffer_printf(out, "%.*f ms", decimals, value / NS_PER_MILLISECOND);
	else
		buffer_printf(out, width ? "%.*f s " : "%.*f s", decimals, value / NS_PER_SECOND);
	buffer_pad(out, start, width);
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
