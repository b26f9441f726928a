/*
 * Spends MS milliseconds of CPU time in each burn_* function, below a stack that is known by
 * construction. tests/guests/truth.py lists them.      usage: known_stacks [MS [ROUNDS]]
 */
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define KEPT __attribute__((noipa))
/* After a call, so that it is no jump. */
#define STAY() __asm__ volatile("" ::: "memory")

static long milliseconds = 200;

static KEPT long thread_time(void)
{
	struct timespec now;

	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
	return now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

/* It calls a function, so it has a whole frame and frame pointers too must find its caller. */
#define BURNER(name)                                                                \
	static KEPT void name(void)                                                 \
	{                                                                           \
		for (long end = thread_time() + milliseconds; thread_time() < end;) \
			for (volatile int i = 0; i < 200000; i++)                   \
				;                                                   \
	}

BURNER(burn_nested)
BURNER(burn_deep)
BURNER(burn_sorting)
BURNER(burn_signalled)
BURNER(burn_threaded)
BURNER(burn_forked)

static KEPT void second(void)
{
	burn_nested();
	STAY();
}

static KEPT void first(void)
{
	second();
	STAY();
}

/* More stack than perf copies by default. */
static KEPT void descend(int levels)
{
	char ballast[1024];

	if (levels > 1)
		descend(levels - 1);
	else
		burn_deep();
	__asm__ volatile("" : : "r"(ballast) : "memory");
}

static KEPT int compare(const void *left, const void *right)
{
	burn_sorting();
	return *(const char *)left - *(const char *)right;
}

static KEPT void sort(void)
{
	char letters[] = { 'b', 'a' };

	qsort(letters, sizeof(letters), 1, compare);
	STAY();
}

static KEPT void handler(int number)
{
	(void)number;
	burn_signalled();
	STAY();
}

static KEPT void interrupt(void)
{
	signal(SIGUSR1, handler);
	raise(SIGUSR1);
	STAY();
}

static KEPT void *thread_main(void *unused)
{
	burn_threaded();
	STAY();
	return unused;
}

static KEPT void spawn(const volatile long *in_caller)
{
	pthread_t thread;

	if (!fork()) {
		/* The kernel copies only stack that this process has touched, on s390x at least. */
		(void)*in_caller;
		burn_forked();
		_exit(0);
	}
	pthread_create(&thread, NULL, thread_main, NULL);
	pthread_join(thread, NULL);
	wait(NULL);
	STAY();
}

int main(int argc, char **argv)
{
	if (argc > 1)
		milliseconds = atol(argv[1]);
	for (long rounds = argc > 2 ? atol(argv[2]) : 1; rounds > 0; rounds--) {
		first();
		descend(20);
		sort();
		interrupt();
		spawn(&rounds);
	}
	return 0;
}
