#include "sys/heap.h"

#include <malloc.h>
#include <sys/mman.h>

#include "base/alloc.h"

/* The most that glibc takes from a heap, and not from a mapping of its own, is 32 MiB. */
#define LARGEST_REUSED_BLOCK (32 * MIB)
#define RESERVED (LARGEST_REUSED_BLOCK - HUGE_PAGE)

void heap_keep_freed_memory(void)
{
#ifdef M_MMAP_THRESHOLD
	mallopt(M_MMAP_THRESHOLD, LARGEST_REUSED_BLOCK);
	mallopt(M_TRIM_THRESHOLD, 2 * LARGEST_REUSED_BLOCK);
#endif
}

void *heap_move_to_huge_pages(void)
{
	u8 *block = malloc(RESERVED);

	if (!block)
		return NULL;

	size_t gap = HUGE_PAGE - (uintptr_t)block % HUGE_PAGE;

	madvise(block + gap, RESERVED - HUGE_PAGE, MADV_HUGEPAGE);
	return realloc(block, gap) ?: block;
}
