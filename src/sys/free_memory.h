/* How much more memory this process can take before the kernel kills or stalls something. */
#pragma once

#include "base/types.h"

/*
 * The least of what the machine has available and what each cgroup above the process has left.
 * The page cache counts as free. `proc` is where procfs is mounted.
 */
u64 free_memory(const char *proc);

/* What this process has in memory, with the mapped pages of files; 0 if unknown. */
u64 resident_memory(void);
