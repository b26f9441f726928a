/*
 * Trying for a while before going to sleep. Most waits between workers are short, and a thread that
 * is woken can wait milliseconds for a processor. A board's threads sleep at once.
 */
#pragma once

#include <time.h>

#include "base/built_with.h"
#include "base/types.h"

#define SPIN_NANOSECONDS 400000
#define LOCK_TRIES 1000

/* Whether to try once more. `*start` is 0 at the first call. */
static inline bool may_spin(u64 *start)
{
	struct timespec clock;

	if (IS_BOARD_BUILD || clock_gettime(CLOCK_MONOTONIC, &clock))
		return false;

	u64 now = (u64)clock.tv_sec * 1000000000 + (u64)clock.tv_nsec;

	*start = *start ?: now;
	return now - *start < SPIN_NANOSECONDS;
}

static inline void lock_spinning(pthread_mutex_t *mutex)
{
	for (int i = 0; !IS_BOARD_BUILD && i < LOCK_TRIES; i++) {
		if (!pthread_mutex_trylock(mutex))
			return;
	}
	pthread_mutex_lock(mutex);
}

/* As GUARD(), for a mutex that workers often want at once and hold briefly. */
#define GUARD_SPINNING(mutex)   \
	CLEANUP(unlock_guarded) \
	UNUSED pthread_mutex_t *guarded_ = (lock_spinning(mutex), (mutex))
