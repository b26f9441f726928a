/* Makes 20 quick calls of handle() and a slow one, and prints what the slow one's time went to. */
#define _GNU_SOURCE
#include <pthread.h>
#include <sched.h>
#include <setjmp.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>

#define KEPT __attribute__((noipa))

static int to_rival[2], to_main[2];
static _Atomic int is_over;
static _Atomic double asleep_at, woken_at;
static jmp_buf way_out;

static double milliseconds(clockid_t clock)
{
	struct timespec now;

	clock_gettime(clock, &now);
	return (double)now.tv_sec * 1e3 + (double)now.tv_nsec / 1e6;
}

KEPT static int wake_main(void)
{
	woken_at = milliseconds(CLOCK_MONOTONIC);
	return write(to_main[1], "", 1) != 1;
}

static void *rival(void *unused)
{
	char byte;

	pthread_setname_np(pthread_self(), "rival");
	if (read(to_rival[0], &byte, 1) != 1)
		_exit(1);
	while (!asleep_at)
		sched_yield();
	if (usleep(300000) || wake_main())
		_exit(1);
	while (!is_over)
		;
	return unused;
}

KEPT static void await_answer(void)
{
	char byte;

	if (write(to_rival[1], "", 1) != 1)
		_exit(1);
	asleep_at = milliseconds(CLOCK_MONOTONIC);
	if (read(to_main[0], &byte, 1) != 1)
		_exit(1);
}

KEPT static void crunch(void)
{
	for (double end = milliseconds(CLOCK_THREAD_CPUTIME_ID) + 200;
	     milliseconds(CLOCK_THREAD_CPUTIME_ID) < end;)
		for (volatile int i = 0; i < 300000; i++)
			;
}

KEPT int handle(int is_slow)
{
	if (is_slow) {
		await_answer();
		crunch();
	}
	return is_slow;
}

/* Each level sleeps for 10 ms. With `escapes` none returns. */
KEPT int descend(int levels, int escapes)
{
	volatile int below = 0;

	usleep(10000);
	if (levels > 1)
		below = descend(levels - 1, escapes);
	else if (escapes)
		longjmp(way_out, 1);
	return below + 1;
}

int main(void)
{
	cpu_set_t one;
	pthread_t thread;

	/* On one CPU the rival's spinning is the main thread's waiting. */
	CPU_ZERO(&one);
	CPU_SET(sched_getcpu(), &one);
	if (sched_setaffinity(0, sizeof(one), &one) || pipe(to_rival) || pipe(to_main) ||
	    pthread_create(&thread, NULL, rival, NULL))
		return 1;
	if (!setjmp(way_out))
		descend(2, 1);
	descend(3, 0);
	for (int i = 0; i < 20; i++)
		handle(0);

	double start = milliseconds(CLOCK_MONOTONIC), used = milliseconds(CLOCK_THREAD_CPUTIME_ID);

	handle(1);

	double running = milliseconds(CLOCK_THREAD_CPUTIME_ID) - used;
	double whole = milliseconds(CLOCK_MONOTONIC) - start, sleeping = woken_at - asleep_at;

	is_over = 1;
	printf("%f %f %f\n", running, whole - running - sleeping, sleeping);
	return pthread_join(thread, NULL);
}
