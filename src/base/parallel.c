#include "base/parallel.h"

#include <sched.h>
#include <stdatomic.h>

#include "base/alloc.h"

struct loop {
	void (*work)(void *context, size_t index, unsigned worker);
	void *context;
	size_t count;
	atomic_size_t next_index;
	atomic_uint next_worker;
};

unsigned parallel_default_jobs(void)
{
	cpu_set_t allowed;

	if (sched_getaffinity(0, sizeof(allowed), &allowed))
		return MAX_JOBS; /* there are more processors than the set has bits */
	return (unsigned)MIN(CPU_COUNT(&allowed), MAX_JOBS);
}

/*
 * Linux may queue a new thread behind its creator, where it waits for up to a tick while other
 * processors idle. So it starts on any but its creator's, and is then free to move.
 */
#if defined(__GLIBC__) && !defined(AFAR_BOARD)
struct start {
	void *(*run)(void *);
	void *argument;
	cpu_set_t allowed;
};

static void *run_anywhere(void *context)
{
	const struct start start = *(struct start *)context;

	free(context);
	sched_setaffinity(0, sizeof(start.allowed), &start.allowed);
	return start.run(start.argument);
}

static bool start_on_other_processor(pthread_t *thread, void *(*run)(void *), void *argument)
{
	struct start start = { run, argument };
	pthread_attr_t attributes;
	int own = sched_getcpu();

	if (own < 0 || sched_getaffinity(0, sizeof(start.allowed), &start.allowed) ||
	    CPU_COUNT(&start.allowed) < 2 || pthread_attr_init(&attributes))
		return false;

	struct start *copy = xmemdup(&start, sizeof(start));
	cpu_set_t others = start.allowed;

	CPU_CLR((unsigned)own, &others);

	bool has_started = !pthread_attr_setaffinity_np(&attributes, sizeof(others), &others) &&
			   !pthread_create(thread, &attributes, run_anywhere, copy);

	if (!has_started)
		free(copy);
	pthread_attr_destroy(&attributes);
	return has_started;
}
#else
#define start_on_other_processor(thread, run, argument) false
#endif

bool parallel_start(pthread_t *thread, void *(*run)(void *), void *argument)
{
	return start_on_other_processor(thread, run, argument) ||
	       !pthread_create(thread, NULL, run, argument);
}

static void take_part(struct loop *loop, unsigned worker)
{
	for (size_t index; (index = atomic_fetch_add(&loop->next_index, 1)) < loop->count;)
		loop->work(loop->context, index, worker);
}

static void *thread_main(void *argument)
{
	struct loop *loop = argument;

	take_part(loop, atomic_fetch_add(&loop->next_worker, 1));
	return NULL;
}

void parallel_for(unsigned jobs, size_t count,
		  void (*work)(void *context, size_t index, unsigned worker), void *context)
{
	struct loop loop = { .work = work, .context = context, .count = count, .next_worker = 1 };
	size_t wanted = MIN(MIN(jobs, MAX_JOBS), count), started = 0;
	pthread_t threads[MAX_JOBS];

	/* If a thread cannot be had, the others do its share. */
	while (started + 1 < wanted && parallel_start(&threads[started], thread_main, &loop))
		started++;
	take_part(&loop, 0);
	while (started)
		pthread_join(threads[--started], NULL);
}
