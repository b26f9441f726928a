/* Code that a runtime maps from a file that is not ELF, such as .NET's, and lists in its map. */
#pragma once

#include "profile/state.h"

/*
 * Lets perf-PID.map name a mapping that was just applied, if it is such code. `pid_without_map`
 * remembers the last process that has none, and starts as 0.
 */
void map_over_file(struct profile *profile, const struct mmap_fields *mmap, s32 *pid_without_map);
