#include "record/thrift/doorbell.h"

#include <errno.h>
#include <linux/perf_event.h>
#include <poll.h>
#include <sys/mman.h>
#include <unistd.h>

#include "sys/perf_event.h"
#include "sys/ring.h"

/* Each new task gets a copy of the event for each CPU, and pays for that itself. */
#define MOST_INHERITED_CPUS 16
#define MOST_EVENTS 1024

struct cpu_bell {
	const struct perf_event_mmap_page *control;
	u32 head;
	fd_list fds; /* one for each thread; any tells of the ring until its tasks have ended */
	size_t ended_count;
};

struct doorbell {
	VEC(struct cpu_bell) cpus;
};

static size_t mapped_size(void)
{
	return 2 * (size_t)sysconf(_SC_PAGESIZE);
}

/* A ring that is mapped read-only is overwritten, so it never fills up. */
static bool connect_event(struct cpu_bell *cpu, int fd)
{
	vec_push(&cpu->fds, fd);
	if (cpu->control)
		return perf_event_redirect(fd, cpu->fds.items[0]);

	void *memory = mmap(NULL, mapped_size(), PROT_READ, MAP_SHARED, fd, 0);

	cpu->control = memory == MAP_FAILED ? NULL : memory;
	return cpu->control;
}

static bool add_cpu(struct doorbell *bell, s32 number, const id_set *tids, bool inherits)
{
	struct perf_event_attr attr = { .type = PERF_TYPE_SOFTWARE,
					.size = PERF_ATTR_SIZE_VER0,
					.config = PERF_COUNT_SW_DUMMY,
					.inherit = inherits,
					.exclude_kernel = true,
					.exclude_hv = true,
					.mmap = true,
					.watermark = true,
					.wakeup_watermark = 1 };
	struct cpu_bell *cpu = vec_slot(&bell->cpus, bell->cpus.count);
	/* The target's files have a better claim to descriptors. */
	const long highest_fd = sysconf(_SC_OPEN_MAX) / 4;

	vec_for_each(tid, tids) {
		int fd = perf_event_open(&attr, *tid, number, -1, -1);

		if (fd < 0 ? errno != ESRCH : !connect_event(cpu, fd) || fd > highest_fd)
			return false;
	}
	return cpu->control;
}

struct doorbell *doorbell_open(const struct event_list *event_list, const struct target *target)
{
	CLEANUP(id_set_free) id_set tids = { 0 };
	bool inherits = false;

	vec_for_each(event, &event_list->events)
		inherits |= !!(event->attr.flags & ATTR_INHERIT);
	if (target->kind == TARGET_CPUS)
		id_set_add(&tids, ANY_TASK);
	target_threads(target, &tids);
	/* A CPU that is offline now would have no bell later. */
	if (target->online.count < present_cpu_count() ||
	    (inherits && target->online.count > MOST_INHERITED_CPUS) ||
	    tids.count * target->online.count > MOST_EVENTS)
		return NULL;

	struct doorbell *bell = NEW(struct doorbell);

	vec_for_each(cpu, &target->online) {
		if (!add_cpu(bell, *cpu, &tids, inherits)) {
			doorbell_close(bell);
			return NULL;
		}
	}
	return bell;
}

void doorbell_close(struct doorbell *bell)
{
	if (!bell)
		return;
	vec_for_each(cpu, &bell->cpus) {
		if (cpu->control)
			munmap((void *)cpu->control, mapped_size());
		vec_for_each(fd, &cpu->fds)
			close(*fd);
		vec_free(&cpu->fds);
	}
	vec_free(&bell->cpus);
	free(bell);
}

bool doorbell_has_rung(struct doorbell *bell)
{
	bool has_rung = false;

	vec_for_each(cpu, &bell->cpus) {
		u32 head = ring_head(cpu->control);

		has_rung |= head != cpu->head;
		cpu->head = head;
	}
	return has_rung;
}

/* Polling also clears what is left of earlier ringing. */
static bool has_ended(int fd)
{
	struct pollfd watched = { fd, POLLIN };

	return poll(&watched, 1, 0) > 0 && watched.revents & (POLLHUP | POLLERR);
}

void doorbell_listen(struct doorbell *bell, fd_list *fds)
{
	vec_for_each(cpu, &bell->cpus) {
		while (cpu->ended_count < cpu->fds.count &&
		       has_ended(cpu->fds.items[cpu->ended_count]))
			cpu->ended_count++;
		if (cpu->ended_count < cpu->fds.count)
			vec_push(fds, cpu->fds.items[cpu->ended_count]);
	}
}
