/* Typed growable arrays. A zeroed one is empty. The macros evaluate `vec` more than once. */
#pragma once

#include <string.h>

#include "base/alloc.h"

/* NOLINTBEGIN(bugprone-macro-parentheses) */
#define VEC(type)                       \
	struct {                        \
		type *items;            \
		size_t count, capacity; \
	}

#define vec_for_each(item, vec) array_for_each(item, (vec)->items, (vec)->count)
/* NOLINTEND(bugprone-macro-parentheses) */

void *vec_grow(void *items, size_t *capacity, size_t needed, size_t item_size);

/* Makes room for `more` further items. */
#define vec_reserve(vec, more)                                                                  \
	((void)(unlikely((vec)->count + (more) > (vec)->capacity) &&                            \
		((vec)->items = vec_grow((vec)->items, &(vec)->capacity, (vec)->count + (more), \
					 sizeof(*(vec)->items)))))

#define vec_push(vec, ...)                                     \
	do {                                                   \
		typeof(*(vec)->items) pushed_ = (__VA_ARGS__); \
		vec_reserve(vec, 1);                           \
		(vec)->items[(vec)->count++] = pushed_;        \
	} while (0)

/* Appends a zeroed item and gives its address. */
#define vec_add(vec)          \
	(vec_reserve(vec, 1), \
	 (typeof((vec)->items))memset(&(vec)->items[(vec)->count++], 0, sizeof(*(vec)->items)))

/* The address of item `index`, after adding zeroed items up to it: a table by dense id. */
#define vec_slot(vec, index)                                                                    \
	({                                                                                      \
		size_t slot_ = (index);                                                         \
		if (unlikely(slot_ >= (vec)->count)) {                                          \
			size_t added_ = slot_ + 1 - (vec)->count;                               \
			vec_reserve(vec, added_);                                               \
			memset((vec)->items + (vec)->count, 0, added_ * sizeof(*(vec)->items)); \
			(vec)->count = slot_ + 1;                                               \
		}                                                                               \
		&(vec)->items[slot_];                                                           \
	})

/* Removes each item for which `condition` is false. That sees it through the pointer `item`. */
#define vec_keep(item, vec, condition)                           \
	do {                                                     \
		size_t kept_ = 0;                                \
		vec_for_each(item, vec)                          \
			if (condition)                           \
				(vec)->items[kept_++] = *(item); \
		(vec)->count = kept_;                            \
	} while (0)

#define vec_last(vec) ((vec)->items[(vec)->count - 1])

/* Removes the first `dropped` items. */
#define vec_drop_front(vec, dropped)                                         \
	((void)((dropped) && memmove((vec)->items, (vec)->items + (dropped), \
				     ((vec)->count -= (dropped)) * sizeof(*(vec)->items))))

#define vec_sort(vec, compare)                                                             \
	do {                                                                               \
		if ((vec)->count > 1)                                                      \
			qsort((vec)->items, (vec)->count, sizeof(*(vec)->items), compare); \
	} while (0)

#define vec_sort_with(vec, compare, context)                                                    \
	((vec)->count > 1                                                                       \
		 ? qsort_r((vec)->items, (vec)->count, sizeof(*(vec)->items), compare, context) \
		 : (void)0)

#define vec_free(vec) (free((void *)(vec)->items), (void)memset(vec, 0, sizeof(*(vec))))

typedef VEC(const char *) string_list;
