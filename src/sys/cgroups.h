/* The cgroups of this machine, in the hierarchy that perf events go by. */
#pragma once

#include "base/text.h"

/* Where that hierarchy is mounted. The caller frees `root`. */
struct error *cgroups_find_root(char **root);
/* Appends the path of each below `root`: "/" first, then such as "/system.slice", parents first. */
void cgroups_list(const char *root, struct arena *arena, string_list *paths);
/* The number by which samples name it. False if it has gone. */
bool cgroup_id(const char *root, const char *path, u64 *id);
