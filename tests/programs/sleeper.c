/*
 * Sleeps for 100 and 300 ms in two functions, computes for 100 ms, and leaves a thread asleep.
 * It prints what it measured, since a loaded machine stretches all of it.
 */
#define _GNU_SOURCE
#include <pthread.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#define KEEP_FRAME __attribute__((noinline, noclone))

static long long now(clockid_t clock)
{
	struct timespec time;

	clock_gettime(clock, &time);
	return time.tv_sec * 1000000000LL + time.tv_nsec;
}

static inline __attribute__((always_inline)) long long timed_sleep(long milliseconds)
{
	long long start = now(CLOCK_MONOTONIC);

	nanosleep(&(struct timespec){ 0, milliseconds * 1000000 }, NULL);
	return now(CLOCK_MONOTONIC) - start;
}

KEEP_FRAME static long long short_nap(void)
{
	return timed_sleep(100);
}

KEEP_FRAME static long long long_nap(void)
{
	return timed_sleep(300);
}

KEEP_FRAME static long long compute(void)
{
	long long start = now(CLOCK_THREAD_CPUTIME_ID);

	while (now(CLOCK_THREAD_CPUTIME_ID) - start < 100000000) {
		for (volatile int i = 0; i < 50000; i++)
			;
	}
	return now(CLOCK_THREAD_CPUTIME_ID) - start;
}

/* Under an emulator even the way into a sleep can take long, so its CPU time is told too. */
static void measure(const char *name, long long (*function)(void))
{
	long long start = now(CLOCK_THREAD_CPUTIME_ID), result = function();

	printf("%s %lld\n%s_cpu %lld\n", name, result, name, now(CLOCK_THREAD_CPUTIME_ID) - start);
}

static _Atomic long long dozing_since;

KEEP_FRAME static void *doze(void *unused)
{
	dozing_since = now(CLOCK_MONOTONIC);
	pause();
	dozing_since = 0;
	return unused;
}

int main(void)
{
	long long start = now(CLOCK_MONOTONIC);
	pthread_t dozer;

	pthread_create(&dozer, NULL, doze, NULL);

	/* A line of a log, between two readings of the clock, that a recording can see too. */
	long long before = now(CLOCK_REALTIME);

	syscall(SYS_getppid);

	long long after = now(CLOCK_REALTIME);

	measure("short_nap", short_nap);
	measure("long_nap", long_nap);
	measure("compute", compute);
	printf("pid %d\nstart %lld\nend %lld\nbefore %lld\nafter %lld\ndozing_since %lld\n",
	       getpid(), start, now(CLOCK_MONOTONIC), before, after, dozing_since);
	/* A recording of one task ends before its last switch, so the computing needs one of its
	 * own. */
	usleep(1000);
	return 0;
}
