/* From a futex call to the lock that it is made for. */
#pragma once

#include "profile/variables.h"
#include "views/lock/lock_table.h"

/* Linux's numbers, which are the same on every target; see futex(2). */
enum {
	FUTEX_OP_WAIT = 0,
	FUTEX_OP_WAKE = 1,
	FUTEX_OP_REQUEUE = 3,
	FUTEX_OP_CMP_REQUEUE = 4,
	FUTEX_OP_WAKE_OP = 5,
	FUTEX_OP_LOCK_PI = 6,
	FUTEX_OP_UNLOCK_PI = 7,
	FUTEX_OP_WAIT_BITSET = 9,
	FUTEX_OP_WAKE_BITSET = 10,
	FUTEX_OP_WAIT_REQUEUE_PI = 11,
	FUTEX_OP_CMP_REQUEUE_PI = 12,
	FUTEX_OP_LOCK_PI2 = 13,
	FUTEX_OP_MASK = 127,
	FUTEX_IS_PRIVATE = 128,
};

struct futex_wait {
	u64 address, operation;
	u32 value;                /* that the word is expected to have */
	struct variable variable; /* that holds the word */
	bool value_is_tid;
};

/* The name is kept in `texts`. */
struct lock_identity futex_identify(const struct futex_wait *wait, const struct sample *sample,
				    struct interner *texts);
