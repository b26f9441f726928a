#include "stacks/folded_stacks.h"

#include <ctype.h>

#include "base/text.h"

/* No profiler takes so many samples, so larger counts are sums of periods. */
#define MOST_SAMPLES 10000000
/* A few counts can share a small divisor by chance. */
#define FEWEST_LINES_FOR_ANY_PERIOD 10
#define SHORTEST_USUAL_PERIOD 10000

static bool is_blank(u8 byte)
{
	return byte == ' ' || byte == '\t';
}

/* Takes "12" or "12.0" off the end of a line, with the blanks before it. */
static bool take_count(struct bytes *line, u64 *count)
{
	size_t start = line->size, at;

	while (start && !is_blank(line->data[start - 1]))
		start--;
	*count = 0;
	for (at = start; at < line->size && isdigit(line->data[at]); at++)
		if (__builtin_mul_overflow(*count, 10, count) ||
		    __builtin_add_overflow(*count, line->data[at] - '0', count))
			return false;
	/* "12.000" is twelve thousand in half of the world. */
	if (!start || at == start ||
	    (at < line->size && (line->size - at != 2 || memcmp(line->data + at, ".0", 2) != 0)))
		return false;
	while (start && is_blank(line->data[start - 1]))
		start--;
	line->size = start;
	return true;
}

/* py-spy and others write " 12" for samples without frames. The line comes without its blank. */
static bool take_count_of_no_stack(struct bytes text, struct bytes *line, u64 *count)
{
	if (line->data == text.data || !is_blank(line->data[-1]) ||
	    !take_count(&(struct bytes){ line->data - 1, line->size + 1 }, count))
		return false;
	*line = bytes_of("[unknown]");
	return true;
}

static u64 common_divisor(u64 left, u64 right)
{
	while (right) {
		u64 rest = left % right;

		left = right;
		right = rest;
	}
	return left;
}

static int compare_counts(const void *left, const void *right)
{
	return COMPARE(((const struct folded_line *)left)->count,
		       ((const struct folded_line *)right)->count);
}

/* Most stacks of a profile are met once, so the lightest quarter is taken for single samples. */
static void find_unit(struct folded_stacks *folded, u64 total)
{
	vec_for_each(line, &folded->lines)
		folded->unit = common_divisor(line->count, folded->unit);
	if (folded->lines.count < FEWEST_LINES_FOR_ANY_PERIOD &&
	    folded->unit < SHORTEST_USUAL_PERIOD)
		folded->unit = 1;
	folded->unit_is_a_guess = total / folded->unit > MOST_SAMPLES;
	if (!folded->unit_is_a_guess)
		return;
	vec_sort(&folded->lines, compare_counts);
	folded->unit = folded->lines.items[folded->lines.count / 4].count;
}

struct error *folded_stacks_parse(const char *path, struct bytes text, struct folded_stacks *folded)
{
	struct lines lines = lines_of(text);
	bool all_have_two_counts = true;
	u64 total = 0, count;

	TRY(text_check_form(path, text));
	for (struct bytes line; lines_next(&lines, &line);) {
		if (line.data[0] == '#' && (line.size == 1 || is_blank(line.data[1])))
			continue;
		if (memchr(line.data, 0, line.size) ||
		    !(take_count(&line, &count) || take_count_of_no_stack(text, &line, &count)))
			return error_new(
				"%s: is not a recording, nor folded stacks: line %zu is not "
				"\"outer;inner COUNT\" with a count in plain digits",
				path, lines.number);
		if (__builtin_add_overflow(total, count, &total))
			return error_new(
				"%s: line %zu: the counts add up to more than 64 bits hold", path,
				lines.number);
		if (count)
			vec_push(&folded->lines, (struct folded_line){ line, count });
		all_have_two_counts &= take_count(&line, &count);
	}
	if (!total)
		return error_new("%s: has no stack with a count above 0", path);
	if (all_have_two_counts)
		return error_new("%s: each line ends in two numbers, as in a comparison; give a "
				 "file with one count for each stack",
				 path);
	find_unit(folded, total);
	return NULL;
}

void folded_stacks_free(struct folded_stacks *folded)
{
	vec_free(&folded->lines);
}

bool folded_stack_pop(struct bytes *stack, struct bytes *name)
{
	if (!stack->data)
		return false;

	const u8 *separator = memrchr(stack->data, ';', stack->size);
	const u8 *start = separator ? separator + 1 : stack->data;

	*name = (struct bytes){ start, (size_t)(stack->data + stack->size - start) };
	*stack = separator ? (struct bytes){ stack->data, (size_t)(separator - stack->data) }
			   : (struct bytes){ 0 };
	return true;
}
