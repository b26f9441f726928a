#include "events/counters.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "base/cursor.h"
#include "events/clock_fallback.h"
#include "events/event_terms.h"
#include "events/generic_events.h"
#include "events/refusal.h"
#include "sys/cgroups.h"
#include "sys/kernel_file.h"
#include "sys/topology.h"

#define LARGEST_READING (16 * KIB) /* the kernel refuses groups that would give more */

struct opening {
	struct event_list *event_list;
	const struct target *target;
	const struct open_options *options;
	s32 tid, cpu;
	bool thread_is_gone;
};

static struct error *open_cgroup(const char *name, int *fd)
{
	AUTO_FREE char *root = NULL;

	TRY(cgroups_find_root(&root));

	AUTO_FREE char *path = xasprintf("%s/%s", root, name);

	*fd = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	return *fd < 0 ? error_system("cgroup %s", path) : NULL;
}

static struct selected_event *leader_of(const struct opening *opening,
					const struct selected_event *event)
{
	return &opening->event_list->events.items[event->leader];
}

/* A member whose leader could not be opened here stands alone. */
static int leader_fd(const struct opening *opening, const struct selected_event *event)
{
	const struct selected_event *leader = leader_of(opening, event);

	if (leader == event || !leader->counters.count)
		return -1;

	const struct counter *last = &vec_last(&leader->counters);

	return last->tid == opening->tid && last->cpu == opening->cpu ? last->fd : -1;
}

/* Changes the attr so that it may be accepted after the error `code`; false if nothing is left. */
static bool ask_for_less(const struct opening *opening, struct selected_event *event, int code)
{
	struct event_attr *attr = &event->attr;

	if (refusal_is_about_permission(code) && !event->levels_chosen &&
	    !(attr->flags & ATTR_EXCLUDE_KERNEL) && opening->tid != ANY_TASK) {
		attr->flags |= ATTR_EXCLUDE_KERNEL | ATTR_EXCLUDE_HV;
		return true;
	}
	/* Linux 7.3 wants the same permission for the kernel's part of a call chain. */
	if (refusal_is_about_permission(code) && attr->flags & ATTR_EXCLUDE_KERNEL &&
	    attr->sample_type & SAMPLE_CALLCHAIN &&
	    !(attr->flags & ATTR_EXCLUDE_CALLCHAIN_KERNEL)) {
		attr->flags |= ATTR_EXCLUDE_CALLCHAIN_KERNEL;
		return true;
	}
	if (!refusal_is_about_support(code))
		return false;
	if (code == ENOENT && event_drop_extended_type(event, opening->cpu != ANY_CPU))
		return true;
	if (event->most_precise && attr_precise_ip(attr)) {
		attr->flags -= BIT(ATTR_PRECISE_IP_SHIFT);
		return true;
	}
	return false;
}

static void tell_what_changed(const struct opening *opening, struct selected_event *event,
			      const struct event_attr *asked)
{
	struct arena *arena = &opening->event_list->arena;
	struct warnings *warnings = opening->options->warnings;
	u64 flags = event->attr.flags;

	if (flags & ~asked->flags & ATTR_EXCLUDE_KERNEL) {
		warnings_add(warnings,
			     "kernel.perf_event_paranoid is %" PRId64
			     ", so only user space is measured: "
			     "`sysctl kernel.perf_event_paranoid=1` adds the kernel",
			     refusal_paranoia());
		event->name = event_name_with_modifiers(event->name, "u", arena);
		if (event->merged_name)
			event->merged_name =
				event_name_with_modifiers(event->merged_name, "u", arena);
	}
}

static int open_counter(const struct opening *opening, struct selected_event *event, int cgroup_fd)
{
	const u64 lifted = event->has_pointer_chain ? ATTR_EXCLUDE_CALLCHAIN_USER : 0;

	event->attr.flags &= ~lifted;

	int fd = attr_open(&event->attr, opening->tid, opening->cpu, cgroup_fd,
			   leader_fd(opening, event));

	event->attr.flags |= lifted;
	return fd;
}

/* Gives a descriptor, or minus errno. An attr is settled once it has been opened somewhere. */
static int open_or_cut_down(const struct opening *opening, struct selected_event *event,
			    int cgroup_fd, struct refused_open *refusal)
{
	const struct event_attr asked = event->attr;
	int fd;

	do
		fd = open_counter(opening, event, cgroup_fd);
	while (fd < 0 && !event->counters.count && ask_for_less(opening, event, -fd));
	*refusal = (struct refused_open){ event->attr, opening->tid, opening->cpu, -fd,
					  leader_fd(opening, event) >= 0 };
	if (fd >= 0)
		tell_what_changed(opening, event, &asked);
	else
		event->attr = asked;
	return fd;
}

/* :W lets the members of a group that does not fit go on as single events. */
static bool break_weak_group(const struct opening *opening, struct selected_event *event)
{
	struct selected_event *leader = leader_of(opening, event);
	const u64 start_flags = ATTR_DISABLED | ATTR_ENABLE_ON_EXEC;

	if (!event->weak_group || leader == event || event->counters.count)
		return false;
	for (struct selected_event *member = event; member < leader + leader->group_size;
	     member++) {
		member->leader = (u32)(member - opening->event_list->events.items);
		member->attr.flags |= leader->attr.flags & start_flags;
	}
	leader->group_size = (u32)(event - leader);
	return true;
}

static struct error *add_counter(const struct opening *opening, struct selected_event *event,
				 int fd)
{
	vec_push(&event->counters, (struct counter){ fd, opening->tid, opening->cpu, 0 });
	if (!perf_event_id(fd, &vec_last(&event->counters).id))
		return error_system("%s has no id (afar needs Linux 3.12 or later)", event->name);
	if (event->filter && !perf_event_set_filter(fd, event->filter))
		return error_new("the kernel refuses the filter \"%s\" for %s: the fields are in "
				 "%s/events/%s/%s/format",
				 event->filter, event->name, opening->event_list->tracefs,
				 event->tracepoint.system, event->tracepoint.name);
	return NULL;
}

static bool is_counted_in_package(const struct selected_event *event, s32 cpu)
{
	static const char *const levels[] = { "physical_package_id", "die_id" };

	vec_for_each(counter, &event->counters)
		if (topology_id(counter->cpu, levels[0]) == topology_id(cpu, levels[0]) &&
		    topology_id(counter->cpu, levels[1]) == topology_id(cpu, levels[1]))
			return true;
	return false;
}

static bool can_count_here(const struct opening *opening, const struct selected_event *event)
{
	const struct pmu *pmu = event->core ?: event->pmu;

	if (opening->target->kind != TARGET_CPUS &&
	    event_is_uncore(event) != (opening->tid == ANY_TASK))
		return false;
	if (event->is_per_package && opening->tid == ANY_TASK &&
	    is_counted_in_package(event, opening->cpu))
		return false;
	if (event->is_unsupported || opening->cpu == ANY_CPU || event->on_every_cpu)
		return !event->is_unsupported;
	return (!opening->target->cpus_chosen ||
		id_set_has(&opening->target->cpus, opening->cpu)) &&
	       (!pmu || !pmu->cpus.count || id_set_has(&pmu->cpus, opening->cpu));
}

static struct error *open_event(struct opening *opening, struct selected_event *event)
{
	CLEANUP(close_variable) int cgroup_fd = -1;
	struct refused_open refusal;

	if (event->cgroup)
		TRY(open_cgroup(event->cgroup, &cgroup_fd));

	int fd = open_or_cut_down(opening, event, cgroup_fd, &refusal);

	if (fd < 0 && refusal_is_about_support(-fd) && break_weak_group(opening, event))
		fd = open_or_cut_down(opening, event, cgroup_fd, &refusal);
	if (fd >= 0)
		return add_counter(opening, event, fd);
	/* Version 2 gives cgroups this controller only once some other has been switched on. */
	if (fd == -ENOENT && event->cgroup && attr_can_be_opened(&event->attr))
		return error_new("cgroup %s lacks the perf_event controller: write +pids to "
				 "cgroup.subtree_control at the top of the cgroup file system",
				 event->cgroup);
	/* Some of a user's processes, such as a key agent, forbid being watched. */
	opening->thread_is_gone = fd == -ESRCH || (opening->target->kind == TARGET_USER &&
						   opening->target->user != EVERY_USER &&
						   refusal_is_about_permission(-fd));
	event->is_unsupported = opening->options->keep_unsupported && !event->counters.count &&
				refusal_is_about_support(-fd);
	if (event->is_unsupported)
		refusal_warn_of_setting(event, &refusal, opening->options->warnings);
	if (opening->thread_is_gone || event->is_unsupported)
		return NULL;
	return refusal_explain(event, &refusal);
}

static bool any_event_has(const struct event_list *event_list, u64 flags)
{
	vec_for_each(event, &event_list->events)
		if ((event->attr.flags & flags) == flags)
			return true;
	return false;
}

/*
 * A thread and a child that has inherited all its events trade them at a context switch. A member
 * then cannot join its leader, and a switch of the events is no longer ordered with the thread's
 * forks. One event that is not inherited prevents the trade. Gives -1 if none is needed or had.
 */
static int open_anchor(const struct opening *opening, s32 tid)
{
	struct event_attr dummy = { .type = EVENT_SOFTWARE,
				    .size = ATTR_LARGEST_KNOWN_SIZE,
				    .config = SOFTWARE_DUMMY,
				    .flags =
					    ATTR_DISABLED | ATTR_EXCLUDE_KERNEL | ATTR_EXCLUDE_HV };

	if (tid == ANY_TASK || !target_is_attached(opening->target) ||
	    !any_event_has(opening->event_list, ATTR_INHERIT))
		return -1;

	int fd = attr_open(&dummy, tid, ANY_CPU, -1, -1);

	return MAX(fd, -1);
}

static struct error *open_on_cpu(struct opening *opening, s32 cpu)
{
	opening->cpu = cpu;
	vec_for_each(event, &opening->event_list->events)
		if (!opening->thread_is_gone && can_count_here(opening, event))
			TRY(open_event(opening, event));
	return NULL;
}

static struct error *open_thread(struct opening *opening, s32 tid)
{
	const struct target *target = opening->target;
	bool per_cpu = opening->options->per_cpu || target->cpus_chosen || tid == ANY_TASK;
	CLEANUP(close_variable) int anchor = open_anchor(opening, tid);

	/* It makes context switches dearer, so it stays only for events that are yet to start. */
	if (anchor >= 0 && any_event_has(opening->event_list, ATTR_INHERIT | ATTR_DISABLED)) {
		vec_push(&opening->event_list->anchors, anchor);
		anchor = -1;
	}
	opening->tid = tid;
	opening->thread_is_gone = false;
	if (!per_cpu)
		return open_on_cpu(opening, ANY_CPU);
	vec_for_each(cpu, &target->online)
		TRY(open_on_cpu(opening, *cpu));
	/* Opened later, they would not reach the children that the thread has had meanwhile. */
	if (opening->options->per_cpu && tid != ANY_TASK)
		vec_for_each(cpu, &target->offline)
			error_free(open_on_cpu(opening, *cpu));
	return NULL;
}

struct error *counters_reopen_cpu(struct event_list *event_list, const struct target *target,
				  s32 cpu)
{
	struct opening opening = { event_list, target, &(struct open_options){ 0 }, ANY_TASK };

	vec_for_each(event, &event_list->events)
		for (size_t i = event->counters.count; i--;)
			if (event->counters.items[i].cpu == cpu) {
				close(event->counters.items[i].fd);
				event->counters.items[i] =
					event->counters.items[--event->counters.count];
			}
	return open_on_cpu(&opening, cpu);
}

struct error *counters_add_threads(struct event_list *event_list, const struct target *target,
				   const struct open_options *options, const id_set *tids)
{
	struct opening opening = { event_list, target, options };

	vec_for_each(tid, tids)
		TRY(open_thread(&opening, *tid));
	return NULL;
}

static struct error *check_target_suits(const struct selected_event *event,
					const struct target *target,
					const struct open_options *options)
{
	if (target->kind == TARGET_CPUS)
		return NULL;
	if (event->cgroup)
		return error_new("a cgroup is measured on whole CPUs: use -G with -a or -C");
	if (event_is_uncore(event) && !options->counts_uncore)
		return error_new("%s counts for the machine and not for a task: use -a",
				 event->name);
	return NULL;
}

static struct error *check_opened(const struct event_list *event_list, const struct target *target)
{
	vec_for_each(event, &event_list->events)
		if ((event->counters.count && !event->on_every_cpu) || event->is_unsupported)
			return NULL;
	if (target->kind == TARGET_USER)
		return error_new("user %u has no process that you may measure", target->user);
	if (target->kind == TARGET_CPUS)
		return error_new("the events cannot be counted on the chosen CPUs");
	return error_new("the %s ended before it could be measured",
			 target->kind == TARGET_THREADS ? "thread" : "process");
}

struct error *counters_open(struct event_list *event_list, const struct target *target,
			    const struct open_options *options)
{
	CLEANUP(id_set_free) id_set tids = { 0 };

	vec_for_each(event, &event_list->events)
		TRY(check_target_suits(event, target, options));
	if (options->fall_back_to_clock)
		events_fall_back_to_clock(event_list, options->warnings);
	if (!event_list->keeps_file_limit)
		raise_open_file_limit();
	vec_for_each(event, &event_list->events)
		if (target->kind == TARGET_CPUS || event_is_uncore(event))
			id_set_add(&tids, ANY_TASK);
	target_threads(target, &tids);

	struct error *error = counters_add_threads(event_list, target, options, &tids);

	if (!error)
		error = check_opened(event_list, target);
	if (error)
		event_list_close_counters(event_list);
	return error;
}

/* Members come before their leader, so that a group starts as one. */
void counters_set_enabled(const struct event_list *event_list, bool enabled)
{
	for (size_t i = event_list->events.count; i--;) {
		const struct selected_event *event = &event_list->events.items[i];

		if (enabled || event->leader == i ||
		    event_list->events.items[event->leader].is_unsupported)
			vec_for_each(counter, &event->counters)
				perf_event_set_enabled(counter->fd, enabled);
	}
}

void counters_start_uncore(const struct event_list *event_list)
{
	vec_for_each(event, &event_list->events)
		if (event_is_uncore(event))
			vec_for_each(counter, &event->counters)
				perf_event_set_enabled(counter->fd, true);
}

struct error *counter_read(const struct selected_event *event, const struct counter *counter,
			   struct counter_reading *reading)
{
	u8 bytes[LARGEST_READING];
	ssize_t size = read(counter->fd, bytes, sizeof(bytes));

	*reading = (struct counter_reading){ 0 };
	if (size < 0)
		return error_system("cannot read %s", event->name);

	/* A pinned event that lost its counter gives nothing, which reads as zeros. */
	struct cursor cursor = cursor_over((struct bytes){ bytes, (size_t)size }, HOST_BIG_ENDIAN);
	u64 format = event->attr.read_format, first = cursor_u64(&cursor);

	reading->time_enabled = format & READ_TIME_ENABLED ? cursor_u64(&cursor) : 0;
	reading->time_running = format & READ_TIME_RUNNING ? cursor_u64(&cursor) : 0;
	for (u64 left = format & READ_GROUP ? first : 1; left; left--) {
		reading->value = format & READ_GROUP ? cursor_u64(&cursor) : first;

		u64 id = format & READ_ID ? cursor_u64(&cursor) : counter->id;

		reading->lost = format & READ_LOST ? cursor_u64(&cursor) : 0;
		if (id == counter->id)
			break;
	}
	return NULL;
}
