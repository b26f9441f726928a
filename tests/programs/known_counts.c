/*
 * Causes a known number of events: for each line of input, the first thread touches COUNT new
 * pages and calls getppid() as often, and a second thread does twice that. Then it prints a line.
 *	usage: known_counts COUNT
 */
#define _GNU_SOURCE
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

static size_t count;
static pthread_barrier_t turn;

static void cause_events(size_t number)
{
	size_t page = (size_t)sysconf(_SC_PAGESIZE);
	volatile char *pages = mmap(NULL, number * page, PROT_READ | PROT_WRITE,
				    MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	madvise((void *)pages, number * page, MADV_NOHUGEPAGE);
	for (size_t i = 0; i < number; i++) {
		pages[i * page] = 1;
		syscall(SYS_getppid);
	}
	munmap((void *)pages, number * page);
}

static void *second_thread(void *unused)
{
	for (;;) {
		pthread_barrier_wait(&turn);
		cause_events(2 * count);
		pthread_barrier_wait(&turn);
	}
	return unused;
}

int main(int argc, char **argv)
{
	char line[16];
	pthread_t thread;

	count = argc == 2 ? strtoul(argv[1], NULL, 10) : 1;
	pthread_barrier_init(&turn, NULL, 2);
	pthread_create(&thread, NULL, second_thread, NULL);
	while (fgets(line, sizeof(line), stdin)) {
		pthread_barrier_wait(&turn);
		cause_events(count);
		pthread_barrier_wait(&turn);
		puts("done");
		fflush(stdout);
	}
	return 0;
}
