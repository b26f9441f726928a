/* Where a CPU is in the machine, by sysfs. A level that the kernel does not know is 0. */
#pragma once

#include "base/types.h"

#define CPU_FOLDER "/sys/devices/system/cpu"

/* `name` is a file of the CPU's topology folder, such as "core_id". */
s64 topology_id(s32 cpu, const char *name);
s64 topology_node(s32 cpu);
/* The CPU's cache for data at `*level`, or its outermost if that is 0. False if it has none. */
bool topology_cache(s32 cpu, unsigned *level, s64 *id);
