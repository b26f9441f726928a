#include "base/once.h"

#include <limits.h>
#include <linux/futex.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/spin.h"

bool once_try_begin(struct once *once)
{
	unsigned fresh = ONCE_FRESH;

	return atomic_compare_exchange_strong(&once->state, &fresh, ONCE_RUNNING);
}

void once_wait(struct once *once)
{
	for (u64 start = 0; !once_is_done(once) && may_spin(&start);)
		continue;
	while (!once_is_done(once)) {
		unsigned running = ONCE_RUNNING;

		atomic_compare_exchange_strong(&once->state, &running, ONCE_AWAITED);
		syscall(SYS_futex, &once->state, FUTEX_WAIT_PRIVATE, ONCE_AWAITED, NULL);
	}
}

void once_end(struct once *once)
{
	if (atomic_exchange(&once->state, ONCE_DONE) == ONCE_AWAITED)
		syscall(SYS_futex, &once->state, FUTEX_WAKE_PRIVATE, INT_MAX);
}
