/* Spends its time in two inlined functions, two calls below main, then touches fresh pages. */
#include <stdlib.h>
#include <sys/mman.h>
#include <time.h>

#define PAGE_COUNT 8

static volatile unsigned counter;

static inline __attribute__((always_inline)) void folded_leaf(void)
{
	for (unsigned i = 0; i < 1000000; i++)
		counter++; /* the hot line */
}

static inline __attribute__((always_inline)) void folded_caller(void)
{
	folded_leaf();
}

static __attribute__((noinline)) void host(void)
{
	while (clock() < CLOCKS_PER_SEC / 10)
		folded_caller();
}

static __attribute__((noinline)) void outer(void)
{
	host();
	counter++;
}

static __attribute__((noinline)) void touch_pages(volatile char *pages)
{
	for (size_t i = 0; i < PAGE_COUNT; i++)
		pages[i * 65536] = 1;
}

int main(void)
{
	void *pages = mmap(NULL, (size_t)PAGE_COUNT * 65536, PROT_WRITE | PROT_READ,
			   MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (pages == MAP_FAILED)
		return EXIT_FAILURE;
	outer();
	touch_pages(pages);
	return EXIT_SUCCESS;
}
