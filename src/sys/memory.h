/* This process's heap. */
#pragma once

#include <malloc.h>

/* Gives the kernel the free pages between allocations, which glibc would keep. */
static inline void return_free_memory(void)
{
#ifdef __GLIBC__
	malloc_trim(0);
#endif
}
