/*
 * A function without a frame record hides its caller from the chain of frame pointers. But the
 * call before the next return address names the function that made the next record.
 */
#pragma once

#include "unwind/cache.h"

/*
 * Gives the frame between `callee` and the return address that the chain has next. That is a
 * return address if it calls `callee` in one place, and else the start of its function.
 */
bool skipped_caller_find(const struct cache_view *view, struct unwound_frame callee,
			 u64 return_address, struct unwound_frame *caller);

/* Where calls leave the return address in a register, that tells the leaf's caller. */
bool chain_needs_link_register(const struct arch *arch);
