#include "profile/time_ranges.h"

#include <ctype.h>

#include "base/text.h"

#define DECIMALS 9
#define ONE NS_PER_SECOND /* in what take_decimal() gives */
#define HUNDRED_PERCENT (100 * ONE)

static bool take(const char **text, char wanted)
{
	if (**text != wanted)
		return false;
	++*text;
	return true;
}

/* Reads "12", "12.5" or ".5" as billionths. A double would lose the nanoseconds of a time. */
static bool take_decimal(const char **text, u64 *value)
{
	unsigned digits = 0, decimals = 0;

	*value = 0;
	for (bool after_point = false;; ++*text) {
		if (!after_point)
			after_point = take(text, '.');
		if (!isdigit((u8) * *text))
			break;
		digits++;
		decimals += after_point;
		if (decimals > DECIMALS || __builtin_mul_overflow(*value, 10, value) ||
		    __builtin_add_overflow(*value, **text - '0', value))
			return false;
	}
	for (; decimals < DECIMALS; decimals++)
		if (__builtin_mul_overflow(*value, 10, value))
			return false;
	return digits;
}

static struct error *parse_seconds(const char *text, struct time_range *range)
{
	const char *at = text;
	bool valid = *at == ',' || take_decimal(&at, &range->first);

	if (valid && take(&at, ',') && *at)
		valid = take_decimal(&at, &range->last);
	if (!valid || *at)
		return error_new("'%s' is not START,STOP in seconds, with at most %d decimals",
				 text, DECIMALS);
	/* As in perf, a stop of 0 is no stop. */
	if (!range->last)
		range->last = UINT64_MAX;
	return range->first > range->last ? error_new("'%s' stops before it starts", text) : NULL;
}

static bool take_percent(const char **text, u64 *percent)
{
	return take_decimal(text, percent) && take(text, '%');
}

/* "A%-B%", "A%/N" for the Nth slice of that size, or "A%" for the first. */
static struct error *parse_percentages(const char *text, u64 *from, u64 *to)
{
	const char *at = text;
	u64 percent, slice = 1;
	bool valid = take_percent(&at, &percent);

	if (valid && take(&at, '-')) {
		*from = percent;
		valid = take_percent(&at, to) && !*at;
	} else if (valid) {
		valid = take(&at, '/') ? text_to_u64(at, &slice) && slice : !*at;
		if (__builtin_mul_overflow(percent, slice, to))
			*to = UINT64_MAX;
		*from = *to - percent;
	}
	if (!valid)
		return error_new("'%s' is neither a slice such as 10%%/2 (the second tenth) nor a "
				 "range such as 0%%-10%%",
				 text);
	if (*to > HUNDRED_PERCENT)
		return error_new("'%s' reaches past 100%%", text);
	return *from > *to ? error_new("'%s' stops before it starts", text) : NULL;
}

static u64 time_at(struct time_range whole, u64 percent)
{
	u64 length = whole.last - whole.first;
	double part = (double)length * ((double)percent / (double)HUNDRED_PERCENT) + 0.5;

	return part >= (double)length ? whole.last : whole.first + (u64)part;
}

static struct error *parse_part(const char *text, struct time_range whole, struct time_range *range)
{
	u64 from = 0, to = 0;

	TRY(parse_percentages(text, &from, &to));
	*range = (struct time_range){ time_at(whole, from), time_at(whole, to) };
	/* A sample on the border of two slices belongs to the later one. */
	if (range->last > range->first && range->last != whole.last)
		range->last--;
	return NULL;
}

bool time_ranges_are_relative(const char *text)
{
	return strchr(text, '%');
}

struct error *time_ranges_parse(const char *text, struct time_range whole, time_range_list *ranges)
{
	CLEANUP(arena_free) struct arena arena = { 0 };
	bool is_relative = time_ranges_are_relative(text);
	string_list parts = { 0 };
	struct error *error = NULL;

	text_split(text, is_relative ? ',' : ' ', &arena, &parts);
	if (!parts.count)
		error = error_new("no range is given");
	for (size_t i = 0; !error && i < parts.count; i++) {
		struct time_range *range = vec_add(ranges);

		error = is_relative ? parse_part(parts.items[i], whole, range)
				    : parse_seconds(parts.items[i], range);
	}
	vec_free(&parts);
	return error;
}
