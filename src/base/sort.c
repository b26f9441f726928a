#include "base/sort.h"

#include "base/alloc.h"
#include "base/parallel.h"

#define DIGIT_BITS 8
#define DIGITS (1u << DIGIT_BITS)
#define FEW_ITEMS 80
#define WORTH_A_THREAD 4096

struct ranked {
	u64 key;
	size_t index;
};

static void insertion_sort(struct ranked *ranks, size_t count)
{
	for (size_t i = 1; i < count; i++) {
		struct ranked moved = ranks[i];
		size_t at = i;

		for (; at && ranks[at - 1].key > moved.key; at--)
			ranks[at] = ranks[at - 1];
		ranks[at] = moved;
	}
}

/* Gives whichever of the two arrays holds the result. */
static struct ranked *radix_sort(struct ranked *from, struct ranked *to, size_t count, u64 varying)
{
	for (unsigned shift = 0; shift < 64; shift += DIGIT_BITS) {
		size_t starts[DIGITS + 1] = { 0 };

		if (!(varying >> shift & (DIGITS - 1)))
			continue;
		for (size_t i = 0; i < count; i++)
			starts[(from[i].key >> shift & (DIGITS - 1)) + 1]++;
		for (size_t digit = 1; digit < DIGITS; digit++)
			starts[digit] += starts[digit - 1];
		for (size_t i = 0; i < count; i++)
			to[starts[from[i].key >> shift & (DIGITS - 1)]++] = from[i];

		struct ranked *sorted = to;

		to = from;
		from = sorted;
	}
	return from;
}

static u64 key_at(const u8 *items, size_t index, size_t item_size)
{
	u64 key;

	memcpy(&key, items + index * item_size, sizeof(key));
	return key;
}

void sort_by_key(void *items, size_t count, size_t item_size)
{
	size_t ordered = 1;

	while (ordered < count &&
	       key_at(items, ordered - 1, item_size) <= key_at(items, ordered, item_size))
		ordered++;
	if (ordered >= count)
		return;

	AUTO_FREE struct ranked *space = xreallocarray(NULL, 2 * count, sizeof(*space));
	struct ranked *ranks = space;
	u64 varying = 0;

	for (size_t i = 0; i < count; i++) {
		ranks[i] = (struct ranked){ key_at(items, i, item_size), i };
		varying |= ranks[i].key ^ ranks[0].key;
	}
	if (count <= FEW_ITEMS)
		insertion_sort(ranks, count);
	else
		ranks = radix_sort(ranks, space + count, count, varying);

	AUTO_FREE u8 *unsorted = xmemdup(items, count * item_size);

	for (size_t i = 0; i < count; i++)
		memcpy((u8 *)items + i * item_size, unsorted + ranks[i].index * item_size,
		       item_size);
}

/* Parts of `width` pointers are sorted, and then merged in pairs. */
struct merge_sort {
	void **from, **to;
	size_t count, width;
	pointer_order *compare;
	void *context;
};

static void sort_part(void *context, size_t part, unsigned worker UNUSED)
{
	const struct merge_sort *sort = context;
	size_t first = part * sort->width;

	qsort_r(sort->from + first, MIN(sort->width, sort->count - first), sizeof(void *),
		sort->compare, sort->context);
}

static void merge_pair(void *context, size_t pair, unsigned worker UNUSED)
{
	const struct merge_sort *sort = context;
	size_t left = 2 * pair * sort->width;
	size_t middle = MIN(left + sort->width, sort->count), right = middle;
	size_t end = MIN(middle + sort->width, sort->count);

	for (size_t at = left; at < end; at++) {
		bool takes_left =
			right == end ||
			(left < middle &&
			 sort->compare(&sort->from[left], &sort->from[right], sort->context) <= 0);

		sort->to[at] = sort->from[takes_left ? left++ : right++];
	}
}

void sort_pointers(void *pointers, size_t count, pointer_order *compare, void *context,
		   unsigned jobs)
{
	if (!count)
		return;

	size_t width = MAX((count + jobs - 1) / jobs, WORTH_A_THREAD);
	size_t parts = (count + width - 1) / width;
	AUTO_FREE void **merged = xreallocarray(NULL, count, sizeof(void *));
	struct merge_sort sort = { pointers, merged, count, width, compare, context };

	parallel_for(jobs, parts, sort_part, &sort);
	for (; parts > 1; sort.width *= 2) {
		parts = (parts + 1) / 2;
		parallel_for(jobs, parts, merge_pair, &sort);
		memcpy(pointers, merged, count * sizeof(void *));
	}
}
