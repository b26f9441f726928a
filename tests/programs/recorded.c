/* Loads for the tests of `afar record`.      usage: recorded MODE [MILLISECONDS] */
#include <poll.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

#define KEPT __attribute__((noipa))
/* After a call, so that it is no jump. */
#define STAY() __asm__ volatile("" ::: "memory")
#define PAGES_PER_THREAD 5
#define MOST_THREADS 400

static long milliseconds = 50;
static pthread_rwlock_t gate = PTHREAD_RWLOCK_INITIALIZER;
static pthread_t threads[MOST_THREADS];
static int thread_count;
static sem_t last_has_started;
volatile int watched;

static long cpu_milliseconds(void)
{
	struct timespec now;

	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
	return now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

static KEPT void spin(void)
{
	for (long end = cpu_milliseconds() + milliseconds; cpu_milliseconds() < end;)
		for (volatile int i = 0; i < 200000; i++)
			;
}

/* A kilobyte of stack for each level. */
static KEPT void descend(int levels)
{
	char ballast[1000];

	if (levels > 1)
		descend(levels - 1);
	else
		spin();
	__asm__ volatile("" : : "r"(ballast) : "memory");
}

static KEPT __attribute__((noreturn)) void spin_and_exit(void)
{
	spin();
	exit(0);
}

/* Its call is its last instruction, so the return address lies outside it. */
static KEPT void ends_in_a_call(void)
{
	spin_and_exit();
}

static KEPT void touch_pages(int count)
{
	long page = sysconf(_SC_PAGESIZE);
	volatile char *pages = mmap(NULL, count * page, PROT_READ | PROT_WRITE,
				    MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	for (int i = 0; i < count; i++)
		pages[i * page] = 1;
}

static KEPT void nap(void)
{
	usleep(milliseconds * 1000);
	STAY();
}

static KEPT void ask_time(void)
{
	struct timespec now;

	for (long end = cpu_milliseconds() + milliseconds; cpu_milliseconds() < end;)
		for (int i = 0; i < 10000; i++)
			clock_gettime(CLOCK_MONOTONIC_COARSE, &now);
}

static void *wait_and_touch(void *unused)
{
	pthread_rwlock_rdlock(&gate);
	touch_pages(PAGES_PER_THREAD);
	return unused;
}

/* False once a line has come. */
static bool has_room_for_thread(void)
{
	struct pollfd line = { STDIN_FILENO, POLLIN, 0 };

	usleep(100);
	return !poll(&line, 1, thread_count == MOST_THREADS ? -1 : 0);
}

static void *start_next_thread(void *unused)
{
	if (has_room_for_thread())
		pthread_create(&threads[thread_count++], NULL, start_next_thread, NULL);
	else
		sem_post(&last_has_started);
	return wait_and_touch(unused);
}

/*
 * Starts threads until a line comes, lets each touch its pages, and prints how many there were.
 * In a relay, each is started by the one before.
 */
static void breed(bool in_relay)
{
	touch_pages(1);
	sem_init(&last_has_started, 0, 0);
	pthread_rwlock_wrlock(&gate);
	puts("ready");
	do
		pthread_create(&threads[thread_count++], NULL,
			       in_relay ? start_next_thread : wait_and_touch, NULL);
	while (!in_relay && has_room_for_thread());
	if (in_relay)
		sem_wait(&last_has_started);
	pthread_rwlock_unlock(&gate);
	for (int i = 0; i < thread_count; i++)
		pthread_join(threads[i], NULL);
	printf("%d\n", thread_count);
}

static KEPT void count_down(volatile long *left)
{
	while (--*left > 0)
		;
}

/* Runs a copy of count_down(), which only its map file names. Prints that file's path. */
static void generate(void)
{
	char path[64], *code = mmap(NULL, 4096, PROT_READ | PROT_WRITE | PROT_EXEC,
				    MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	memcpy(code, (void *)count_down, 128);
	__builtin___clear_cache(code, code + 128);
	snprintf(path, sizeof(path), "/tmp/perf-%d.map", getpid());

	FILE *map = fopen(path, "w");

	fprintf(map, "%lx 80 made at run time\n", (unsigned long)code);
	fclose(map);
	puts(path);
	for (long end = cpu_milliseconds() + milliseconds; cpu_milliseconds() < end;)
		((void (*)(volatile long *))code)(&(volatile long){ 200000 });
}

static void run(const char *mode)
{
	if (!strcmp(mode, "spin"))
		descend(2);
	else if (!strcmp(mode, "deep"))
		descend(30);
	else if (!strcmp(mode, "too-deep"))
		descend(80);
	else if (!strcmp(mode, "last-call"))
		ends_in_a_call();
	else if (!strcmp(mode, "touch"))
		touch_pages((int)milliseconds);
	else if (!strcmp(mode, "nap"))
		nap();
	else if (!strcmp(mode, "time"))
		ask_time();
	else if (!strcmp(mode, "breed") || !strcmp(mode, "relay"))
		breed(!strcmp(mode, "relay"));
	else if (!strcmp(mode, "generate"))
		generate();
	else if (!strcmp(mode, "write"))
		while (milliseconds--)
			watched = 1;
	else
		exit(2);
}

/* Without arguments, takes "MODE MILLISECONDS" from each line and answers it when done. */
int main(int argc, char **argv)
{
	char mode[32];

	setvbuf(stdout, NULL, _IOLBF, 0);
	if (argc > 2)
		milliseconds = atol(argv[2]);
	if (argc > 1)
		run(argv[1]);
	while (argc == 1 && scanf("%31s %ld", mode, &milliseconds) == 2) {
		run(mode);
		puts("done");
	}
	return 0;
}
