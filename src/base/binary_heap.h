/*
 * A VEC as a binary heap, with the winner first. `beats` is called with two items and any further
 * arguments. These are macros so that it is inlined.
 */
#pragma once

#include "base/vec.h"

#define binary_heap_push(heap, item, beats, ...)                                        \
	do {                                                                            \
		size_t at_ = (heap)->count;                                             \
		vec_push(heap, item);                                                   \
		for (; at_ && beats(item, (heap)->items[(at_ - 1) / 2], ##__VA_ARGS__); \
		     at_ = (at_ - 1) / 2)                                               \
			(heap)->items[at_] = (heap)->items[(at_ - 1) / 2];              \
		(heap)->items[at_] = (item);                                            \
	} while (0)

/* Restores the order after the first item has changed. */
#define binary_heap_sink(heap, beats, ...)                                                  \
	do {                                                                                \
		typeof(*(heap)->items) *items_ = (heap)->items, top_ = items_[0];           \
		size_t count_ = (heap)->count, at_ = 0;                                     \
		for (size_t child_; (child_ = 2 * at_ + 1) < count_; at_ = child_) {        \
			child_ += child_ + 1 < count_ &&                                    \
				  beats(items_[child_ + 1], items_[child_], ##__VA_ARGS__); \
			if (!beats(items_[child_], top_, ##__VA_ARGS__))                    \
				break;                                                      \
			items_[at_] = items_[child_];                                       \
		}                                                                           \
		items_[at_] = top_;                                                         \
	} while (0)

#define binary_heap_pop(heap, ...)                                 \
	do {                                                       \
		(heap)->items[0] = (heap)->items[--(heap)->count]; \
		binary_heap_sink(heap, __VA_ARGS__);               \
	} while (0)
