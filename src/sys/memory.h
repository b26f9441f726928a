/* The machine's memory, and this process's heap. */
#pragma once

#include <malloc.h>
#include <unistd.h>

#include "base/types.h"

static inline u64 physical_memory(void)
{
	return (u64)sysconf(_SC_PHYS_PAGES) * (u64)sysconf(_SC_PAGESIZE);
}

/* Gives the kernel the free pages between allocations, which glibc would keep. */
static inline void return_free_memory(void)
{
#ifdef __GLIBC__
	malloc_trim(0);
#endif
}
