#include "events/cpu_watch.h"

#include <linux/perf_event.h>
#include <unistd.h>

#include "base/file.h"
#include "sys/clock.h"
#include "sys/perf_event.h"

#define LOOK_INTERVAL (40 * NS_PER_MILLISECOND)

/*
 * A group of two events that never count. The kernel breaks up the groups of a CPU that goes
 * offline, and reading a disabled one does not interrupt its CPU.
 */
struct cpu_sentinel {
	s32 cpu;
	int leader, member; /* -1 while the CPU is offline */
};

struct cpu_watch {
	VEC(struct cpu_sentinel) sentinels;
	u64 last_look;
};

static int open_dummy(s32 cpu, int leader)
{
	struct perf_event_attr attr = { .type = PERF_TYPE_SOFTWARE,
					.size = PERF_ATTR_SIZE_VER0,
					.config = PERF_COUNT_SW_DUMMY,
					.read_format = PERF_FORMAT_GROUP,
					.disabled = true,
					.exclude_kernel = true };

	return perf_event_open(&attr, ANY_TASK, cpu, -1, leader);
}

static void close_sentinel(struct cpu_sentinel *sentinel)
{
	close_variable(&sentinel->member);
	close_variable(&sentinel->leader);
	sentinel->leader = sentinel->member = -1;
}

static bool open_sentinel(struct cpu_sentinel *sentinel)
{
	sentinel->leader = open_dummy(sentinel->cpu, -1);
	sentinel->member = sentinel->leader < 0 ? -1 : open_dummy(sentinel->cpu, sentinel->leader);
	if (sentinel->member < 0)
		close_sentinel(sentinel);
	return sentinel->member >= 0;
}

static bool is_whole(const struct cpu_sentinel *sentinel)
{
	u64 count_and_values[3];

	return sentinel->leader >= 0 && read(sentinel->leader, count_and_values,
					     sizeof(count_and_values)) == sizeof(count_and_values);
}

struct cpu_watch *cpu_watch_new(const struct target *target)
{
	if (target->kind != TARGET_CPUS)
		return NULL;

	struct cpu_watch *watch = NEW(struct cpu_watch);

	vec_for_each(cpu, &target->online) {
		vec_push(&watch->sentinels, ((struct cpu_sentinel){ *cpu }));
		open_sentinel(&vec_last(&watch->sentinels));
	}
	vec_for_each(cpu, &target->offline)
		vec_push(&watch->sentinels, ((struct cpu_sentinel){ *cpu, -1, -1 }));
	return watch;
}

void cpu_watch_free(struct cpu_watch *watch)
{
	if (!watch)
		return;
	vec_for_each(sentinel, &watch->sentinels)
		close_sentinel(sentinel);
	vec_free(&watch->sentinels);
	free(watch);
}

void cpu_watch_look(struct cpu_watch *watch, id_set *arrived)
{
	CLEANUP(id_set_free) id_set online = { 0 };

	if (!watch || monotonic_now() - watch->last_look < LOOK_INTERVAL)
		return;
	watch->last_look = monotonic_now();
	vec_for_each(sentinel, &watch->sentinels) {
		if (is_whole(sentinel))
			continue;
		close_sentinel(sentinel);
		/* Asking is cheaper than an event that fails to open. */
		if (!online.count)
			error_free(online_cpus(&online));
		if (id_set_has(&online, sentinel->cpu) && open_sentinel(sentinel))
			id_set_add(arrived, sentinel->cpu);
	}
}

bool cpu_watch_misses_any(const struct cpu_watch *watch)
{
	if (watch)
		vec_for_each(sentinel, &watch->sentinels)
			if (sentinel->leader < 0)
				return true;
	return false;
}
