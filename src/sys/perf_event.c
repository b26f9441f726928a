#include "sys/perf_event.h"

#include <fcntl.h>
#include <linux/perf_event.h>
#include <sys/ioctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "sys/kernel_file.h"

int perf_event_open(void *attr, s32 tid, s32 cpu, int cgroup_fd, int leader_fd)
{
	unsigned long flags = cgroup_fd >= 0 ? PERF_FLAG_PID_CGROUP : 0;
	int task = cgroup_fd >= 0 ? cgroup_fd : tid;
	/* Kernels before 3.14 refuse PERF_FLAG_FD_CLOEXEC. */
	int fd = (int)syscall(SYS_perf_event_open, attr, task, cpu, leader_fd, flags);

	if (fd >= 0)
		fcntl(fd, F_SETFD, FD_CLOEXEC);
	return fd;
}

bool perf_event_set_enabled(int fd, bool enabled)
{
	return !ioctl(fd, enabled ? PERF_EVENT_IOC_ENABLE : PERF_EVENT_IOC_DISABLE, 0);
}

bool perf_event_id(int fd, u64 *id)
{
	return !ioctl(fd, PERF_EVENT_IOC_ID, id);
}

bool perf_event_set_filter(int fd, const char *filter)
{
	return !ioctl(fd, PERF_EVENT_IOC_SET_FILTER, filter);
}

bool perf_event_redirect(int fd, int ring_fd)
{
	return !ioctl(fd, PERF_EVENT_IOC_SET_OUTPUT, ring_fd);
}

s64 kernel_setting(const char *name, s64 otherwise)
{
	kernel_file_number(&otherwise, "/proc/sys/kernel/%s", name);
	return otherwise;
}

void raise_open_file_limit(void)
{
	struct rlimit limit;

	if (getrlimit(RLIMIT_NOFILE, &limit))
		return;
	limit.rlim_cur = limit.rlim_max;
	setrlimit(RLIMIT_NOFILE, &limit);
}
