#include "events/anchors.h"

#include <errno.h>
#include <linux/perf_event.h>

struct error *anchors_open(const struct target *target, fd_list *fds)
{
	CLEANUP(id_set_free) id_set tids = { 0 };
	struct perf_event_attr attr = { .type = PERF_TYPE_SOFTWARE,
					.size = PERF_ATTR_SIZE_VER0,
					.config = PERF_COUNT_SW_DUMMY,
					.exclude_kernel = true,
					.exclude_hv = true };

	target_threads(target, &tids);
	vec_for_each(tid, &tids) {
		int fd = perf_event_open(&attr, *tid, ANY_CPU, -1, -1);

		if (fd >= 0)
			vec_push(fds, fd);
		else if (errno != ESRCH)
			return error_system("cannot count thread %d by itself", *tid);
	}
	return NULL;
}
