/* The kernel's calls on events. Failures set errno. */
#pragma once

#include "base/types.h"
#include "base/vec.h"

#define ANY_TASK (-1)
#define ANY_CPU (-1)

typedef VEC(int) fd_list;

/* `attr` is encoded for this machine. A `cgroup_fd` other than -1 stands in for the thread. */
int perf_event_open(void *attr, s32 tid, s32 cpu, int cgroup_fd, int leader_fd);
bool perf_event_set_enabled(int fd, bool enabled);
bool perf_event_id(int fd, u64 *id);
bool perf_event_set_filter(int fd, const char *filter);
/* Sends the event's records to the ring of another. */
bool perf_event_redirect(int fd, int ring_fd);

/* /proc/sys/kernel/NAME, or `otherwise` if it cannot be read. */
s64 kernel_setting(const char *name, s64 otherwise);
/* Allows this process as many open files as it may have. Programs started later inherit that. */
void raise_open_file_limit(void);
