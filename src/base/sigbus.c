#include "base/sigbus.h"

#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/vec.h"

#define HANDLER_COUNT 4

struct guarded_range {
	u8 *start;
	size_t size; /* in whole pages, with the zeros */
	atomic_bool *was_cut;
};

/*
 * A mutable global, as a signal handler can reach nothing else. The handler may take the lock: it
 * does so only for a fault, and no mapping is touched while the lock is held.
 */
static struct {
	pthread_mutex_t lock;
	VEC(struct guarded_range) ranges;
	size_t page_size;
	struct sigaction replaced[HANDLER_COUNT]; /* by handler */
	size_t handlers_used;
	atomic_uint fault_count;
} guard = { .lock = PTHREAD_MUTEX_INITIALIZER };

static void lock(void)
{
	pthread_mutex_lock(&guard.lock);
}

static void unlock(void)
{
	pthread_mutex_unlock(&guard.lock);
}

static bool map_zeros(u8 *start, size_t size)
{
	return mmap(start, size, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0) !=
	       MAP_FAILED;
}

static struct guarded_range *range_at(const void *address)
{
	vec_for_each(range, &guard.ranges) {
		if ((uintptr_t)address - (uintptr_t)range->start < range->size)
			return range;
	}
	return NULL;
}

static bool replace_lost_pages(const u8 *address)
{
	int code = errno;
	bool is_replaced = false;

	lock();

	const struct guarded_range *range = range_at(address);

	if (range) {
		size_t kept = (size_t)(address - range->start) / guard.page_size * guard.page_size;

		/* First, since other threads read the zeros as soon as they are there. */
		*range->was_cut = true;
		guard.fault_count++;
		is_replaced = map_zeros(range->start + kept, range->size - kept);
	}
	unlock();
	errno = code;
	return is_replaced;
}

/* Does what the kernel would have done with `action` in place. */
static void pass_on(const struct sigaction *action, siginfo_t *info, void *context)
{
	bool is_fault = info->si_code > 0;

	if (action->sa_handler == SIG_IGN && !is_fault)
		return;
	if (action->sa_handler == SIG_DFL || action->sa_handler == SIG_IGN) {
		signal(SIGBUS, SIG_DFL);
		raise(SIGBUS);
		return;
	}
	if (action->sa_flags & (int)SA_RESETHAND)
		signal(SIGBUS, SIG_DFL);
	if (action->sa_flags & SA_SIGINFO)
		action->sa_sigaction(SIGBUS, info, context);
	else
		action->sa_handler(SIGBUS);
}

/*
 * There is one handler for each action that was replaced. A later handler of the process may call
 * the one that it found, which must then lead to the action before that and not back in a circle.
 */
#define DEFINE_HANDLER(index)                                                          \
	static void handle_##index(int number UNUSED, siginfo_t *info, void *context)  \
	{                                                                              \
		if (info->si_code != BUS_ADRERR || !replace_lost_pages(info->si_addr)) \
			pass_on(&guard.replaced[index], info, context);                \
	}

DEFINE_HANDLER(0)
DEFINE_HANDLER(1)
DEFINE_HANDLER(2)
DEFINE_HANDLER(3)

static void (*const handlers[HANDLER_COUNT])(int, siginfo_t *, void *) = { handle_0, handle_1,
									   handle_2, handle_3 };

/* The index of the handler that `action` has; HANDLER_COUNT if it has none of these. */
static size_t index_of_handler(const struct sigaction *action)
{
	size_t index = 0;

	while (index < HANDLER_COUNT && action->sa_sigaction != handlers[index])
		index++;
	return index;
}

static void install_handler(void)
{
	struct sigaction action;
	size_t index = 0;

	sigaction(SIGBUS, NULL, &action);
	if (index_of_handler(&action) < HANDLER_COUNT)
		return;
	while (index < guard.handlers_used && guard.replaced[index].sa_handler != action.sa_handler)
		index++;
	if (index == HANDLER_COUNT)
		return;
	guard.handlers_used = MAX(guard.handlers_used, index + 1);
	guard.replaced[index] = action;
	/* The mask and the choice of stack stay, for the handler that is passed on to. */
	action.sa_flags = (action.sa_flags & ~(int)SA_RESETHAND) | SA_SIGINFO;
	action.sa_sigaction = handlers[index];
	sigaction(SIGBUS, &action, NULL);
}

static void remove_handler(void)
{
	struct sigaction action;

	sigaction(SIGBUS, NULL, &action);

	size_t index = index_of_handler(&action);

	if (index < HANDLER_COUNT)
		sigaction(SIGBUS, &guard.replaced[index], NULL);
}

static void set_up(void)
{
	guard.page_size = (size_t)sysconf(_SC_PAGESIZE);
	pthread_atfork(lock, unlock, unlock);
}

void *guarded_map(int fd, u64 offset, size_t size, atomic_bool *was_cut)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;

	pthread_once(&once, set_up);

	const size_t page = guard.page_size, of_file = (size + page - 1) / page * page;
	u8 *data = mmap(NULL, of_file + page, PROT_READ, MAP_PRIVATE, fd, (off_t)offset);

	if (data == MAP_FAILED)
		return NULL;
	if (!map_zeros(data + of_file, page)) {
		munmap(data, of_file + page);
		return NULL;
	}
	lock();
	vec_push(&guard.ranges, (struct guarded_range){ data, of_file + page, was_cut });
	install_handler();
	unlock();
	return data;
}

void guarded_unmap(const void *data)
{
	lock();

	struct guarded_range *slot = range_at(data), range = *slot;

	*slot = guard.ranges.items[--guard.ranges.count];
	if (!guard.ranges.count) {
		vec_free(&guard.ranges);
		remove_handler();
	}
	unlock();
	munmap(range.start, range.size);
}

unsigned guarded_fault_count(void)
{
	return guard.fault_count;
}

void guard_renew(void)
{
	lock();
	if (guard.ranges.count)
		install_handler();
	unlock();
}
