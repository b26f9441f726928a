/*
 * Counts events while it touches 1000 fresh pages.
 *   cc count-faults.c $(pkg-config --cflags --libs afar) -o count-faults
 *   ./count-faults [EVENTS]
 */
#include <afar/afar.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#define PAGES 1000

static void check(struct afar_error *error)
{
	if (!error)
		return;
	fprintf(stderr, "%s\n", afar_error_message(error));
	afar_error_free(error);
	exit(1);
}

static void touch_pages(void)
{
	size_t page = (size_t)sysconf(_SC_PAGESIZE), size = PAGES * page;
	char *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (memory == MAP_FAILED)
		return;
	madvise(memory, size, MADV_NOHUGEPAGE);
	for (size_t at = 0; at < size; at += page)
		memory[at] = 1;
	munmap(memory, size);
}

int main(int argc, char **argv)
{
	struct afar_counters *counters;
	const struct afar_count *const *counts;
	size_t count;

	check(afar_counters_open(argc > 1 ? argv[1] : "task-clock,page-faults", NULL, &counters));
	check(afar_counters_enable(counters, true));
	touch_pages();
	check(afar_counters_enable(counters, false));
	check(afar_counters_read(counters, &counts, &count));
	for (size_t i = 0; i < count; i++)
		printf("%12" PRIu64 " %s\n", counts[i]->estimate, counts[i]->event);
	afar_counters_close(counters);
	return 0;
}
