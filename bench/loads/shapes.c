/* Programs of extreme shape.   usage: shapes processes|mappings|depth COUNT */
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define PAGE 4096

static void spin(long nanoseconds)
{
	struct timespec start, now;

	clock_gettime(CLOCK_MONOTONIC, &start);
	do {
		for (volatile int i = 0; i < 1000; i++)
			;
		clock_gettime(CLOCK_MONOTONIC, &now);
	} while ((now.tv_sec - start.tv_sec) * 1000000000L + now.tv_nsec - start.tv_nsec <
		 nanoseconds);
}

static void start_processes(long count)
{
	for (long i = 0; i < count; i++) {
		if (!fork()) {
			execl("/proc/self/exe", "shapes", "processes", "0", NULL);
			_exit(1);
		}
		wait(NULL);
	}
	spin(200000);
}

/* The kernel allows 65,530 at a time, so each is unmapped. A recording is never told of that. */
static void make_mappings(long count)
{
	int self = open("/proc/self/exe", O_RDONLY);
	char *area = mmap(NULL, 2 * PAGE * count, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	for (long i = 0; i < count; i++) {
		char *at = area + 2 * PAGE * i;

		if (mmap(at, PAGE, PROT_READ | PROT_EXEC, MAP_PRIVATE | MAP_FIXED, self, 0) != at)
			exit(1);
		spin(50000);
		munmap(at, 2 * PAGE);
	}
}

static long go_left(long depth);
static long go_right(long depth);

/* Each visit takes another way down, so that stacks are distinct as well as deep. */
static inline long descend(long depth)
{
	if (!depth) {
		spin(1000000);
		return 0;
	}
	return rand() % 2 ? go_left(depth - 1) : go_right(depth - 1);
}

static volatile long visits;

static __attribute__((noipa)) long go_left(long depth)
{
	return visits += descend(depth) + 1;
}

static __attribute__((noipa)) long go_right(long depth)
{
	return visits += descend(depth) + 2;
}

int main(int argc, char **argv)
{
	if (argc != 3)
		return 2;

	long count = strtol(argv[2], NULL, 10);

	if (!strcmp(argv[1], "processes"))
		start_processes(count);
	else if (!strcmp(argv[1], "mappings"))
		make_mappings(count);
	else
		for (int i = 0; i < 1000; i++)
			descend(count);
	return 0;
}
