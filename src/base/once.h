/*
 * Work that the first thread to need it does, while the others wait:
 *
 *	if (once_begin(&unit->parsed)) {
 *		parse(unit);
 *		once_end(&unit->parsed);
 *	}
 */
#pragma once

#include <stdatomic.h>

#include "base/types.h"

enum once_state {
	ONCE_FRESH,
	ONCE_RUNNING,
	ONCE_AWAITED,
	ONCE_DONE
};

/* Zeroed when fresh, and needs no freeing. */
struct once {
	atomic_uint state;
};

static inline bool once_is_done(const struct once *once)
{
	return atomic_load_explicit((atomic_uint *)&once->state, memory_order_acquire) == ONCE_DONE;
}

/* Like once_begin(), but false at once if another thread is at work. */
bool once_try_begin(struct once *once);
void once_wait(struct once *once);
void once_end(struct once *once);

static inline bool once_begin(struct once *once)
{
	if (likely(once_is_done(once)))
		return false;
	if (once_try_begin(once))
		return true;
	once_wait(once);
	return false;
}
