#include "output/time_text.h"

#include <stdio.h>
#include <time.h>

#define NS_PER_MICROSECOND 1000
#define NS_PER_MILLISECOND 1000000

#define WIDEST_NUMBER 32

static inline void put_three_digits(char *at, unsigned value)
{
	at[0] = (char)('0' + value / 100);
	at[1] = (char)('0' + value / 10 % 10);
	at[2] = (char)('0' + value % 10);
}

/* Adds `whole`, padded, and gives the place of the `fraction_size` bytes that follow it. */
static inline char *add_whole(struct buffer *out, u64 whole, int width, int fraction_size)
{
	int room = width - fraction_size;

	if (whole >= 1000 || room < 3 || width > WIDEST_NUMBER) {
		buffer_unsigned(out, whole, MAX(room, 0));
		buffer_room(out, (size_t)fraction_size);
	} else {
		char *end =
			(char *)memset(buffer_room(out, WIDEST_NUMBER), ' ', WIDEST_NUMBER) + room;

		put_three_digits(end - 3, (unsigned)whole);
		end[-3] = whole >= 100 ? end[-3] : ' ';
		end[-2] = whole >= 10 ? end[-2] : ' ';
		out->size += (size_t)room;
	}
	out->size += (size_t)fraction_size;
	return out->data + out->size - fraction_size;
}

void buffer_seconds(struct buffer *out, u64 time, int width)
{
	unsigned fraction = (unsigned)(time % NS_PER_SECOND) / NS_PER_MICROSECOND;
	char *at = add_whole(out, time / NS_PER_SECOND, width, 7);

	*at = '.';
	put_three_digits(at + 1, fraction / 1000);
	put_three_digits(at + 4, fraction % 1000);
}

void buffer_milliseconds(struct buffer *out, u64 nanoseconds, int width)
{
	u64 microseconds = nanoseconds / NS_PER_MICROSECOND;
	char *at = add_whole(out, microseconds / 1000, width, 4);

	*at = '.';
	put_three_digits(at + 1, (unsigned)(microseconds % 1000));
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
