/*
 * Threads that spin below some kilobytes of stack, each for MS milliseconds of CPU time.
 * usage: busy_stacks THREADS KILOBYTES MS [ROUNDS]
 */
#include <pthread.h>
#include <stdlib.h>
#include <time.h>

#define KEPT __attribute__((noipa))
#define MOST_THREADS 16

static int kilobytes;
static long milliseconds;

static long thread_time(void)
{
	struct timespec now;

	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
	return now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

static KEPT void spin(void)
{
	while (thread_time() < milliseconds)
		for (volatile int i = 0; i < 200000; i++)
			;
}

static KEPT void descend(int levels)
{
	char ballast[1024];

	if (levels > 1)
		descend(levels - 1);
	else
		spin();
	__asm__ volatile("" : : "r"(ballast) : "memory");
}

static KEPT void *work(void *unused)
{
	descend(kilobytes);
	__asm__ volatile("" ::: "memory");
	return unused;
}

int main(int argc, char **argv)
{
	pthread_t threads[MOST_THREADS];
	int count = argc >= 4 ? atoi(argv[1]) : 0;

	if (count < 1 || count > MOST_THREADS)
		return 2;
	kilobytes = atoi(argv[2]);
	milliseconds = atol(argv[3]);
	for (int rounds = argc > 4 ? atoi(argv[4]) : 1; rounds > 0; rounds--) {
		for (int i = 0; i < count; i++)
			pthread_create(&threads[i], NULL, work, NULL);
		for (int i = 0; i < count; i++)
			pthread_join(threads[i], NULL);
	}
	return 0;
}
