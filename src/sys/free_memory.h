/* How much more memory this process can take before the kernel kills or stalls something. */
#pragma once

#include "base/types.h"

/*
 * The least of what the machine has available and what each cgroup above the process has left.
 * The page cache counts as free. `proc` is where procfs is mounted.
 */
u64 free_memory(const char *proc);

struct own_memory {
	u64 resident;  /* with the mapped pages of files */
	u64 anonymous; /* without */
};

/* Of this process. Zeros if unknown. */
struct own_memory own_memory(void);
