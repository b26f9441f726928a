/*
 * How long the recorder sleeps between rounds. Waking up is most of what a light recording costs,
 * so rounds are rare while nothing comes but samples of code that is known.
 */
#pragma once

#include "record/thrift/doorbell.h"

#define LIVELY_INTERVAL (50 * UINT64_C(1000000))

/* Zeroed when fresh. */
struct pace {
	struct doorbell *bell; /* the owner sets it; without one, all rounds are lively */
	u64 lively_until;
	fd_list fds;
};

/* The next round is due at `deadline`, by monotonic_now(), or when one of `fds` is readable. */
struct next_round {
	const int *fds;
	size_t fd_count;
	u64 deadline;
};

/* Also closes the bell. */
void pace_free(struct pace *pace);
/* Keeps rounds lively for a while. */
void pace_quicken(struct pace *pace);
/* `ready_fd` is the first of the descriptors. They last until the next call. */
struct next_round pace_next_round(struct pace *pace, int ready_fd);
