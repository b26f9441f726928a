#include "views/latency/distribution.h"

#include "base/sort.h"
#include "text/time_text.h"

#define NAME_WIDTH 28
#define COUNT_WIDTH 9
#define DURATION_WIDTH 12
#define BAR_WIDTH 40

void distribution_print_heading(struct buffer *out)
{
	buffer_printf(out, "  %-*s%*s%*s%*s%*s%*s\n", NAME_WIDTH, "Name", COUNT_WIDTH, "Count",
		      DURATION_WIDTH, "Total", DURATION_WIDTH, "Median", DURATION_WIDTH, "99%",
		      DURATION_WIDTH, "Max");
}

/* The least duration that so many percent of them do not exceed. */
static u64 percentile(const struct distribution *distribution, unsigned percent)
{
	return distribution->durations
		.items[((u64)distribution->durations.count * percent - 1) / 100];
}

void distribution_print_row(struct distribution *distribution, struct buffer *out)
{
	vec_sort_by_key(&distribution->durations);

	const u64 figures[] = { distribution->total, percentile(distribution, 50),
				percentile(distribution, 99), percentile(distribution, 100) };

	buffer_string(out, "  ");
	buffer_name(out, distribution->name, -NAME_WIDTH);
	buffer_unsigned(out, distribution->durations.count, COUNT_WIDTH);
	array_for_each(figure, figures, ARRAY_SIZE(figures))
		buffer_duration(out, *figure, 3, DURATION_WIDTH);
	buffer_char(out, '\n');
}

/* The limit after `limit` in 0, 1 us, 2 us, 5 us, 10 us and so on. */
static u64 next_limit(u64 limit)
{
	u64 digit = limit;

	if (limit > UINT64_MAX / 3)
		return UINT64_MAX;
	while (digit >= 10)
		digit /= 10;
	return !limit ? NS_PER_MICROSECOND : digit == 2 ? limit / 2 * 5 : limit * 2;
}

static size_t count_below(const struct distribution *distribution, u64 limit)
{
	return limit ? vec_count_keys_up_to(&distribution->durations, limit - 1) : 0;
}

static size_t bucket_size(const struct distribution *distribution, u64 from)
{
	return count_below(distribution, next_limit(from)) - count_below(distribution, from);
}

void distribution_print_histogram(const struct distribution *distribution, struct buffer *out)
{
	const u64 longest = MIN(vec_last(&distribution->durations), UINT64_MAX - 1);
	u64 first = 0;
	size_t largest = 1;

	while (next_limit(first) <= MIN(distribution->durations.items[0], longest))
		first = next_limit(first);
	for (u64 from = first; from <= longest; from = next_limit(from))
		largest = MAX(largest, bucket_size(distribution, from));
	for (u64 from = first; from <= longest; from = next_limit(from)) {
		size_t count = bucket_size(distribution, from);

		buffer_duration(out, from, 0, 8);
		buffer_string(out, " to");
		buffer_duration(out, next_limit(from), 0, 7);
		buffer_unsigned(out, count, COUNT_WIDTH);
		buffer_string(out, count ? " " : "");
		buffer_repeat(out, '#', (size_t)(((u64)count * BAR_WIDTH + largest - 1) / largest));
		buffer_char(out, '\n');
	}
}
