/* Asking the kernel whether it takes an attr. */
#pragma once

#include "perfdata/event.h"
#include "sys/perf_event.h"

/*
 * Gives a descriptor, or minus errno. Some drivers, as Apple's, take only events that leave guests
 * out; `attr` then gains that.
 */
int attr_open(struct event_attr *attr, s32 tid, s32 cpu, int cgroup_fd, int leader_fd);
/* The errno with which the kernel refuses the attr on this process, or 0. */
int attr_refusal(const struct event_attr *attr, s32 cpu);

static inline bool attr_can_be_opened(const struct event_attr *attr)
{
	return !attr_refusal(attr, ANY_CPU);
}
