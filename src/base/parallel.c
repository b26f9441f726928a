#include "base/parallel.h"

#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>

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
	while (started + 1 < wanted && !pthread_create(&threads[started], NULL, thread_main, &loop))
		started++;
	take_part(&loop, 0);
	while (started)
		pthread_join(threads[--started], NULL);
}
