/* Sorting and searching. The key of an item is a u64 that is its first member. */
#pragma once

#include "base/cursor.h"

/* Stable, and linear in `count`. `item_size` is a multiple of 4. */
void sort_by_key(void *items, size_t count, size_t item_size);

typedef int pointer_order(const void *left, const void *right, void *context);

/* As qsort_r() for an array of pointers, on up to `jobs` threads. */
void sort_pointers(void *pointers, size_t count, pointer_order *compare, void *context,
		   unsigned jobs);

static ALWAYS_INLINE void prefetch_around(const void *items, size_t item_size, size_t middle,
					  size_t distance)
{
	if (!item_size)
		return;
	__builtin_prefetch((const u8 *)items + (middle - distance) * item_size);
	__builtin_prefetch((const u8 *)items + (middle + distance) * item_size);
}

/* NOLINTBEGIN(bugprone-macro-parentheses) */
/*
 * A binary search: for how many of `count` indexes it holds. Those must all come first. Whichever
 * way it goes in `items`, the next of them is already on its way from memory.
 */
#define COUNT_LEADING_PREFETCHED(items, item_size, index, count, holds)      \
	({                                                                   \
		size_t low_ = 0;                                             \
		for (size_t left_ = (count); left_; left_ /= 2) {            \
			size_t index = low_ + left_ / 2;                     \
			prefetch_around(items, item_size, index, left_ / 4); \
			low_ += (holds) ? left_ - left_ / 2 : 0;             \
		}                                                            \
		low_;                                                        \
	})
/* NOLINTEND(bugprone-macro-parentheses) */

/* The same without fetching ahead. */
#define COUNT_LEADING(index, count, holds) COUNT_LEADING_PREFETCHED(NULL, 0, index, count, holds)

/* How many items have a key <= `key`: one more than the index of the last such item. */
static inline size_t count_keys_up_to(const void *items, size_t count, size_t item_size, u64 key)
{
	return COUNT_LEADING_PREFETCHED(
		items, item_size, i, count,
		load_u64((const u8 *)items + i * item_size, HOST_BIG_ENDIAN) <= key);
}

#define vec_sort_by_key(vec) sort_by_key((vec)->items, (vec)->count, sizeof(*(vec)->items))
#define vec_count_keys_up_to(vec, key) \
	count_keys_up_to((vec)->items, (vec)->count, sizeof(*(vec)->items), key)
