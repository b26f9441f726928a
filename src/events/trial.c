#include "events/trial.h"

#include <errno.h>

#include "base/cursor.h"
#include "base/file.h"

static int open_as_given(const struct event_attr *attr, s32 tid, s32 cpu, int cgroup_fd,
			 int leader_fd)
{
	CLEANUP(buffer_free) struct buffer encoded = { 0 };

	attr_encode(attr, HOST_BIG_ENDIAN, &encoded);

	int fd = perf_event_open(encoded.data, tid, cpu, cgroup_fd, leader_fd);

	return fd < 0 ? -errno : fd;
}

int attr_open(struct event_attr *attr, s32 tid, s32 cpu, int cgroup_fd, int leader_fd)
{
	int fd = open_as_given(attr, tid, cpu, cgroup_fd, leader_fd);

	if (fd != -EOPNOTSUPP || attr->flags & (ATTR_EXCLUDE_GUEST | ATTR_EXCLUDE_HOST))
		return fd;

	struct event_attr on_host = *attr;

	on_host.flags |= ATTR_EXCLUDE_GUEST;

	int other = open_as_given(&on_host, tid, cpu, cgroup_fd, leader_fd);

	if (other >= 0)
		*attr = on_host;
	return other >= 0 || other == -EACCES ? other : fd;
}

int attr_refusal(const struct event_attr *attr, s32 cpu)
{
	struct event_attr trial = *attr;

	trial.flags |= ATTR_DISABLED;

	CLEANUP(close_variable) int fd = attr_open(&trial, 0, cpu, -1, -1);

	return fd < 0 ? -fd : 0;
}
