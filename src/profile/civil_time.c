#include "profile/civil_time.h"

#include <ctype.h>
#include <time.h>

#define SECONDS_PER_DAY 86400

/* Exactly `count` digits, after `before` unless that is NUL. Moves `text` only on success. */
static bool take_digits(const char **text, char before, unsigned count, int limit, int *value)
{
	const char *at = *text;
	int number = 0;

	if (before && *at++ != before)
		return false;
	for (; count; count--, at++) {
		if (!isdigit((u8)*at))
			return false;
		number = number * 10 + (*at - '0');
	}
	if (number > limit)
		return false;
	*text = at;
	*value = number;
	return true;
}

static bool take_date(const char **text, struct civil_time *civil)
{
	const char *at = *text;
	int year, month, day;

	if (!take_digits(&at, 0, 4, 9999, &year) || !take_digits(&at, '-', 2, 12, &month) ||
	    !take_digits(&at, '-', 2, 31, &day))
		return false;

	struct tm calendar = { .tm_year = year - 1900, .tm_mon = month - 1, .tm_mday = day };

	civil->day = timegm(&calendar) / SECONDS_PER_DAY;
	/* timegm() turns the 30th of February into a day of March. */
	if (calendar.tm_mon != month - 1)
		return false;
	*text = at;
	return true;
}

static void take_fraction(const char **text, struct civil_time *civil)
{
	int digit;
	char before = '.';

	for (u32 unit = NS_PER_SECOND / 10; unit && take_digits(text, before, 1, 9, &digit);
	     unit /= 10, before = 0)
		civil->nanosecond += (u32)digit * unit;
}

static bool take_zone(const char **text, struct civil_time *civil)
{
	int sign = **text == '-' ? -1 : 1, hours, minutes = 0;

	if (**text == 'Z') {
		++*text;
		return true;
	}
	if (!take_digits(text, sign < 0 ? '-' : '+', 2, 23, &hours))
		return false;
	take_digits(text, **text == ':' ? ':' : 0, 2, 59, &minutes);
	civil->utc_offset = sign * (hours * 3600 + minutes * 60);
	return true;
}

static bool take_time(const char **text, char before, struct civil_time *civil)
{
	const char *at = *text;
	int hours, minutes, seconds = 0;

	if (!(take_digits(&at, before, 2, 23, &hours) || take_digits(&at, before, 1, 9, &hours)) ||
	    !take_digits(&at, ':', 2, 59, &minutes))
		return false;
	if (take_digits(&at, ':', 2, 60, &seconds))
		take_fraction(&at, civil);
	civil->second = (u32)(hours * 3600 + minutes * 60 + seconds);
	civil->has_zone = take_zone(&at, civil);
	*text = at;
	return true;
}

bool civil_time_take(const char **text, struct civil_time *civil)
{
	*civil = (struct civil_time){ 0 };
	civil->has_date = take_date(text, civil);
	if (!civil->has_date)
		return take_time(text, 0, civil);
	take_time(text, **text == ' ' ? ' ' : 'T', civil);
	return true;
}

static u64 time_on_day(const struct civil_time *civil, const struct wall_clock *clock, s64 day)
{
	s64 local = day * SECONDS_PER_DAY + civil->second;
	/* The offset depends on the moment that is sought, so a first guess comes near to it. */
	s32 offset =
		civil->has_zone
			? civil->utc_offset
			: wall_clock_utc_offset(clock, local - wall_clock_utc_offset(clock, local));
	u64 time;

	if (local < offset)
		return 0;
	if (__builtin_mul_overflow(local - offset, NS_PER_SECOND, &time) ||
	    __builtin_add_overflow(time, civil->nanosecond, &time))
		return UINT64_MAX;
	return time;
}

u64 civil_time_nearest(const struct civil_time *civil, const struct wall_clock *clock, u64 first,
		       u64 last)
{
	if (civil->has_date)
		return time_on_day(civil, clock, civil->day);

	s64 day = (s64)(first / NS_PER_SECOND / SECONDS_PER_DAY) - 2;

	while (time_on_day(civil, clock, day) < first)
		day++;

	u64 after = time_on_day(civil, clock, day), before = time_on_day(civil, clock, day - 1);

	/* A board without a battery starts in 1970, which has no day before it. */
	return before && after > last && first - before < after - last ? before : after;
}
