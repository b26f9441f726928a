/* Waits on locks, added up for each lock and each stack. */
#pragma once

#include "views/lock/lock_stacks.h"

struct wait_totals {
	u64 count, time, shortest, longest;
};

struct stack_waits {
	const char *stack; /* as text */
	struct wait_totals totals;
};

typedef VEC(struct stack_waits) stack_waits_list;

/* What tells rows apart. Its strings are from the table's `texts`. */
struct lock_identity {
	u64 address;      /* 0 in a row for a thread, or for a caller in the kernel */
	const char *type; /* "mutex", "join", "rwsem:W" */
	const char *name; /* of the variable, thread or caller; NULL if there is none */
	s32 id;           /* of the process, or of the thread */
	u32 section;      /* enum lock_section */
};

enum lock_section {
	SECTION_USER_LOCKS,
	SECTION_OTHER_WAITS, /* on what is not contended, but waited for on purpose */
	SECTION_KERNEL_LOCKS,
	SECTION_COUNT
};

struct lock_row {
	struct lock_identity identity;
	struct wait_totals totals;
	u64 unfinished; /* waits that were still going on when the recording ended */
	stack_waits_list waiters, wakers;
};

enum lock_order {
	BY_TOTAL_WAIT,
	BY_WAIT_COUNT,
	BY_LONGEST_WAIT,
	BY_SHORTEST_WAIT,
	BY_MEAN_WAIT
};

/* Zeroed when empty. */
struct lock_table {
	VEC(struct lock_row) rows;
	struct interner texts, identities, stack_keys;
	VEC(u32) stack_indexes; /* by id in `stack_keys` */
};

/* `waker` may be NULL. */
void lock_table_add(struct lock_table *table, const struct lock_identity *identity, u64 length,
		    bool is_unfinished, const char *waiter, const char *waker);
/* By section, then the worst first; a row's stacks likewise. Nothing can be added afterwards. */
void lock_table_sort(struct lock_table *table, enum lock_order order);
void lock_table_free(struct lock_table *table);

static inline u64 mean_wait(const struct wait_totals *totals)
{
	return totals->time / totals->count;
}
