/* hopper A B: uses A ms on CPU 0, and then 5,000 page faults and B ms on CPU 1, unless B is 0. */
#define _GNU_SOURCE
#include <sched.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <time.h>

#define FAULTS 5000
#define PAGE 4096

static void move_to(int cpu)
{
	cpu_set_t set;

	CPU_ZERO(&set);
	CPU_SET(cpu, &set);
	if (sched_setaffinity(0, sizeof(set), &set))
		exit(1);
}

static inline __attribute__((always_inline)) void spin_until(clock_t end)
{
	while (clock() < end)
		for (volatile int i = 0; i < 200000; i++)
			;
}

__attribute__((noipa)) void on_first(long milliseconds)
{
	spin_until(clock() + milliseconds * 1000);
}

__attribute__((noipa)) void on_second(long milliseconds)
{
	clock_t end = clock() + milliseconds * 1000;
	char *page = mmap(NULL, PAGE, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	for (int i = 0; i < FAULTS; i++) {
		*(volatile char *)page = 1;
		madvise(page, PAGE, MADV_DONTNEED);
	}
	spin_until(end);
}

int main(int argc, char **argv)
{
	if (argc != 3)
		return 2;
	move_to(0);
	on_first(atol(argv[1]));
	if (atol(argv[2])) {
		move_to(1);
		on_second(atol(argv[2]));
	}
	return 0;
}
