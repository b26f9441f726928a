#include "views/lock/futex.h"

/* What glibc's locks look like to the kernel. */
#define MUTEX_HAS_WAITERS 2
#define RWLOCK_PHASE_OFFSET 8
#define RWLOCK_WRITERS_OFFSET 12
#define RWLOCK_WORD_IN_USE 2
#define RWLOCK_WORD_HELD 3
#define CONDITION_SIZE 48

/* Where the stack does not tell, as with a stripped libc, the call's arguments may. */
static enum wait_kind kind_of_call(const struct futex_wait *wait)
{
	u64 command = wait->operation & FUTEX_OP_MASK;

	/* A join waits on a shared word that holds the id of a thread. */
	if (!(wait->operation & FUTEX_IS_PRIVATE) && wait->value > RWLOCK_WORD_HELD &&
	    wait->value_is_tid)
		return WAIT_JOIN;
	if (command == FUTEX_OP_LOCK_PI || command == FUTEX_OP_LOCK_PI2 ||
	    (command == FUTEX_OP_WAIT && wait->value == MUTEX_HAS_WAITERS))
		return WAIT_MUTEX;
	return command == FUTEX_OP_WAIT_REQUEUE_PI ? WAIT_CONDITION : WAIT_FUTEX;
}

/* How far into its lock the word lies. glibc's rwlock has three, and its condition two. */
static u64 offset_in_lock(const struct futex_wait *wait, enum wait_kind kind, bool is_writer)
{
	const struct variable *variable = &wait->variable;
	u64 offset = 0;

	if (kind == WAIT_CONDITION)
		offset = variable->name && variable->size <= CONDITION_SIZE ? variable->offset
									    : wait->address % 8;
	else if (kind == WAIT_RWLOCK && is_writer && wait->value == RWLOCK_WORD_HELD)
		offset = RWLOCK_WRITERS_OFFSET;
	else if (kind == WAIT_RWLOCK &&
		 (wait->value == RWLOCK_WORD_IN_USE || wait->value == RWLOCK_WORD_HELD))
		offset = RWLOCK_PHASE_OFFSET;
	return variable->name && variable->offset < offset ? 0 : offset;
}

struct lock_identity futex_identify(const struct futex_wait *wait, const struct sample *sample,
				    struct interner *texts)
{
	static const char *const types[] = { "mutex",     "rwlock",  "condvar", "join",
					     "semaphore", "barrier", "futex" };
	CLEANUP(buffer_free) struct buffer name = { 0 };
	const struct variable *variable = &wait->variable;
	bool is_writer;
	enum wait_kind kind = wait_kind_of_stack(sample, &is_writer);

	if (kind == WAIT_FUTEX)
		kind = kind_of_call(wait);

	u64 inside = offset_in_lock(wait, kind, is_writer);

	if (kind == WAIT_JOIN && wait->value_is_tid)
		buffer_printf(&name, "thread %" PRIu32, wait->value);
	else if (variable->name && variable->offset > inside)
		buffer_printf(&name, "%s+%#" PRIx64, variable->name, variable->offset - inside);
	else if (variable->name)
		buffer_string(&name, variable->name);
	return (struct lock_identity){
		wait->address - inside, types[kind],
		name.size ? interner_string(texts, buffer_text(&name)) : NULL, sample->pid,
		kind <= WAIT_RWLOCK ? SECTION_USER_LOCKS : SECTION_OTHER_WAITS
	};
}
