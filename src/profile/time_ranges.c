#include "profile/time_ranges.h"

#include <ctype.h>

#include "base/sort.h"
#include "base/text.h"
#include "profile/civil_time.h"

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

/* One end of a range. */
struct bound {
	bool is_wall;
	u64 time;
	struct civil_time civil; /* if `is_wall` */
};

static bool take_bound(const char **text, struct bound *bound)
{
	if (!**text || **text == ',' || **text == ' ')
		return true;
	bound->is_wall = civil_time_take(text, &bound->civil);
	return bound->is_wall || take_decimal(text, &bound->time);
}

static u64 unix_time_within(const struct clock_stretch *stretch, u64 sample_time)
{
	u64 time = MAX(sample_time, stretch->first);

	return wall_clock_unix_ns(&stretch->clock, MIN(time, stretch->last));
}

/* Nanoseconds since 1970, on the day that brings it nearest to a time that the samples span. */
static u64 unix_time_of(const struct civil_time *civil, struct time_range whole,
			const struct wall_clock *clock)
{
	u64 best = 0, least_distance = UINT64_MAX;
	struct clock_stretch stretch;

	for (size_t i = 0; wall_clock_stretch(clock, i, &stretch); i++) {
		u64 first = unix_time_within(&stretch, whole.first);
		u64 last = unix_time_within(&stretch, whole.last);
		u64 time = civil_time_nearest(civil, clock, first, last);
		u64 distance = time < first ? first - time : time - MIN(time, last);

		if (distance <= least_distance)
			best = time;
		least_distance = MIN(least_distance, distance);
	}
	return best;
}

/* The time of a wall bound is then counted from 1970. */
static void settle_bounds(struct bound *start, struct bound *stop, struct time_range whole,
			  const struct wall_clock *clock)
{
	if (start->is_wall)
		start->time = unix_time_of(&start->civil, whole, clock);
	if (stop->is_wall && !stop->civil.has_date && start->is_wall && start->civil.has_date)
		stop->time = civil_time_nearest(&stop->civil, clock, start->time, UINT64_MAX);
	else if (stop->is_wall)
		stop->time = unix_time_of(&stop->civil, whole, clock);
	else if (!stop->time)
		stop->time = UINT64_MAX; /* as in perf, a stop of 0 is no stop */
}

static u64 sample_time_of(const struct bound *bound, const struct wall_clock *clock)
{
	return bound->is_wall ? wall_clock_sample_time(clock, bound->time) : bound->time;
}

/* A clock that was set back shows the same times twice. False if `stop` is before `start`. */
static bool add_ranges(const struct bound *start, const struct bound *stop,
		       const struct wall_clock *clock, time_range_list *ranges)
{
	struct clock_stretch stretch;
	bool is_forward = false;

	for (size_t i = 0; wall_clock_stretch(clock ?: &(struct wall_clock){ 0 }, i, &stretch);
	     i++) {
		u64 first = sample_time_of(start, &stretch.clock),
		    last = sample_time_of(stop, &stretch.clock);
		struct time_range range = { MAX(first, stretch.first), MIN(last, stretch.last) };

		is_forward |= first <= last;
		if (range.first <= range.last)
			vec_push(ranges, range);
	}
	/* The clock jumped over all of it, but an empty list would stand for all time. */
	if (!ranges->count)
		vec_push(ranges, (struct time_range){ UINT64_MAX, UINT64_MAX });
	return is_forward && !(start->is_wall && stop->is_wall && start->time > stop->time);
}

static struct error *take_range(const char **text, struct time_range whole,
				const struct wall_clock *clock, time_range_list *ranges)
{
	const char *begin = *text;
	struct bound start = { 0 }, stop = { 0 };
	bool valid = take_bound(text, &start) && (!take(text, ',') || take_bound(text, &stop));

	if (!valid || (**text && **text != ' '))
		return error_new(
			"'%s' is not START,STOP, each in seconds with at most %d decimals, "
			"a time of day such as 14:03:07.25, or a date such as "
			"2024-03-01T14:03:07+01:00",
			begin, DECIMALS);
	settle_bounds(&start, &stop, whole, clock);
	if (!add_ranges(&start, &stop, clock, ranges))
		return error_new("'%.*s' stops before it starts", (int)(*text - begin), begin);
	return NULL;
}

static struct error *parse_absolute(const char *text, struct time_range whole,
				    const struct wall_clock *clock, time_range_list *ranges)
{
	while (*(text += strspn(text, " ")))
		TRY(take_range(&text, whole, clock, ranges));
	return NULL;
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

bool time_ranges_need_clock(const char *text)
{
	for (const char *at = text; *at; at++) {
		const char *rest = at;
		struct civil_time civil;

		if (civil_time_take(&rest, &civil))
			return true;
	}
	return false;
}

static struct error *parse_relative(const char *text, struct time_range whole,
				    time_range_list *ranges)
{
	CLEANUP(arena_free) struct arena arena = { 0 };
	AUTO_FREE string_list parts = { 0 };

	text_split(text, ',', &arena, &parts);
	vec_for_each(part, &parts)
		TRY(parse_part(*part, whole, vec_add(ranges)));
	return NULL;
}

static void merge_overlapping(time_range_list *ranges)
{
	size_t kept = 1;

	vec_sort_by_key(ranges);
	for (size_t i = 1; i < ranges->count; i++) {
		struct time_range *previous = &ranges->items[kept - 1];

		if (ranges->items[i].first <= previous->last)
			previous->last = MAX(previous->last, ranges->items[i].last);
		else
			ranges->items[kept++] = ranges->items[i];
	}
	ranges->count = kept;
}

struct error *time_ranges_parse(const char *text, struct time_range whole,
				const struct wall_clock *clock, time_range_list *ranges)
{
	TRY(time_ranges_are_relative(text) ? parse_relative(text, whole, ranges)
					   : parse_absolute(text, whole, clock, ranges));
	if (!ranges->count)
		return error_new("no range is given");
	merge_overlapping(ranges);
	return NULL;
}

bool time_ranges_contain(const time_range_list *ranges, u64 time)
{
	size_t started = vec_count_keys_up_to(ranges, time);

	return started ? time <= ranges->items[started - 1].last : !ranges->count;
}

u64 time_ranges_overlap(const time_range_list *ranges, u64 start, u64 *end)
{
	const u64 stop = *end;
	u64 overlap = 0;

	if (!ranges->count)
		return stop > start ? stop - start : 0;
	vec_for_each(range, ranges) {
		u64 from = MAX(start, range->first), to = MIN(stop, range->last);

		if (from < to) {
			overlap += to - from;
			*end = to;
		}
	}
	return overlap;
}
