/* Finds on a stack the return address with which its thread or program began. */
#pragma once

#include "dwarf/expression.h"
#include "unwind/cache.h"

/*
 * For a frame that has made a call and has no rule: its return address, if that is the root's.
 * The C library's first functions never return, so only a debug file has their rules.
 */
bool search_root_as_caller(const struct cache_view *view, const struct frame_state *frame,
			   u64 *root);
/* How many bytes of the copy belong to the thread's stack, as far as its root shows. */
size_t size_up_to_thread_root(const struct cache_view *view, const struct frame_state *frame);
