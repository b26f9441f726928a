/* Sorting and searching. The key of an item is a u64 that is its first member. */
#pragma once

#include <string.h>

#include "base/types.h"

/* Stable, and linear in `count`. `item_size` is a multiple of 4. */
void sort_by_key(void *items, size_t count, size_t item_size);

typedef int pointer_order(const void *left, const void *right, void *context);

/* As qsort_r() for an array of pointers, on up to `jobs` threads. */
void sort_pointers(void *pointers, size_t count, pointer_order *compare, void *context,
		   unsigned jobs);

/* How many items have a key <= `key`: one more than the index of the last such item. */
static inline size_t count_keys_up_to(const void *items, size_t count, size_t item_size, u64 key)
{
	size_t low = 0;

	while (count) {
		size_t half = count / 2;
		u64 middle;

		memcpy(&middle, (const u8 *)items + (low + half) * item_size, sizeof(middle));
		low += middle <= key ? count - half : 0;
		count = half;
	}
	return low;
}

#define vec_sort_by_key(vec) sort_by_key((vec)->items, (vec)->count, sizeof(*(vec)->items))
#define vec_count_keys_up_to(vec, key) \
	count_keys_up_to((vec)->items, (vec)->count, sizeof(*(vec)->items), key)
