/* Searches a stack for return addresses, above all the one with which its thread began. */
#pragma once

#include "dwarf/expression.h"
#include "unwind/cache.h"

/*
 * For a frame that has made a call and has no rule: its return address, if that is the root's.
 * The C library's first functions never return, so only a debug file has their rules.
 */
bool search_root_as_caller(const struct cache_view *view, const struct frame_state *frame,
			   u64 *root);
/* Whether no return address lies below the frame record, which thus skips no caller. */
bool record_is_first_return(const struct cache_view *view, const struct frame_state *frame);
/* How many bytes of the copy belong to the thread's stack, as far as its root shows. */
size_t size_up_to_thread_root(const struct cache_view *view, const struct frame_state *frame);
