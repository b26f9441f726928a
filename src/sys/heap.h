/* For a program that fills much memory and then ends: page faults cost it more than the filling. */
#pragma once

/* Has malloc() reuse large blocks too, and not hand each back to the kernel. */
void heap_keep_freed_memory(void);

/*
 * After that, puts what this thread allocates next on huge pages. Gives the untouched gap before
 * them, or NULL. The caller frees it once the allocating is done.
 */
void *heap_move_to_huge_pages(void);
