#include "runtimes/cpython/walker.h"

#include <errno.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include "base/file.h"
#include "runtimes/bpf/objects.h"
#include "runtimes/cpython/programs.h"
#include "runtimes/cpython/walk_queue.h"
#include "sys/clock.h"
#include "sys/perf_event.h"
#include "sys/uname.h"

#define MOST_LAYOUTS 32
#define SLOT_COUNT (1 + 2 * MOST_LAYOUTS)
#define MOST_PROCESSES 8192
#define SMALLEST_WALK_RING (128 * KIB)
#define WALK_RING_FOR_EACH_CPU (2 * MIB)
#define FIRST_PID_NAMESPACE 0xeffffffcu /* its inode */
#define KERNEL_MINOR_BITS 20

struct walker {
	const struct event_list *event_list;
	size_t memory;
	struct error *failure; /* the first; nothing is tried after it */
	int entry;
	struct walker_maps maps;

	bool has_started;
	struct pid_namespace own;
	VEC(struct python_layout) layouts;
	struct bpf_ring ring;
	struct walk_queue queue;
	clockid_t clock;
	s64 time_namespace; /* how far that clock is ahead of the kernel's, for this process */
	s64 to_monotonic;
};

bool walker_suits(const struct event_attr *attr)
{
	return attr->type != EVENT_TRACEPOINT && attr->type != EVENT_BREAKPOINT;
}

/* Takes over the assembler. */
static struct error *load(struct assembler *assembler, int *program)
{
	struct error *error = bpf_program_load(assembler, program);

	assembler_free(assembler);
	return error;
}

static struct error *load_entry(struct walker *walker)
{
	struct assembler assembler = { 0 };

	TRY(bpf_map_new(BPF_MAP_TYPE_PROG_ARRAY, sizeof(u32), SLOT_COUNT, &walker->maps.programs));
	write_entry_program(&assembler, walker->maps.programs);
	return load(&assembler, &walker->entry);
}

static struct error *attach_to_counters(struct walker *walker, const struct selected_event *event)
{
	vec_for_each(counter, &event->counters) {
		if (counter->tid == ANY_TASK && !walker->has_started)
			continue;
		if (walker->entry < 0)
			TRY(load_entry(walker));
		if (!bpf_program_attach(walker->entry, counter->fd))
			return error_system("a BPF program cannot be attached to %s", event->name);
	}
	return NULL;
}

void walker_watch_counters(struct walker *walker)
{
	vec_for_each(event, &walker->event_list->events)
		if (!walker->failure && event->is_unwound && walker_suits(&event->attr))
			walker->failure = attach_to_counters(walker, event);
}

struct walker *walker_new(const struct event_list *event_list, size_t memory)
{
	struct walker *walker = NEW(struct walker);

	*walker = (struct walker){ event_list, memory, .entry = -1,
				   .maps = { -1, -1, -1, -1, -1, -1 } };
	return walker;
}

void walker_free(struct walker *walker)
{
	close_variable(&walker->entry);
	close_variable(&walker->maps.programs);
	close_variable(&walker->maps.processes);
	close_variable(&walker->maps.scratch);
	close_variable(&walker->maps.threads);
	close_variable(&walker->maps.fingerprints);
	bpf_ring_close(&walker->ring);
	walk_queue_free(&walker->queue);
	vec_free(&walker->layouts);
	error_free(walker->failure);
	free(walker);
}

/* Takes over the assembler. */
static struct error *install(const struct walker *walker, struct assembler *assembler, u32 slot)
{
	CLEANUP(close_variable) int program = -1;

	TRY(load(assembler, &program));
	if (!bpf_map_put(walker->maps.programs, slot, &program))
		return error_system("a BPF program cannot be installed");
	return NULL;
}

/* Zeros for the first namespace, and if the kernel has no others. */
static struct pid_namespace namespace_of(s32 pid)
{
	AUTO_FREE char *path = xasprintf("/proc/%d/ns/pid", pid);
	struct stat status;

	if (stat(path, &status) || status.st_ino == FIRST_PID_NAMESPACE)
		return (struct pid_namespace){ 0 };
	return (struct pid_namespace){
		(u64)major(status.st_dev) << KERNEL_MINOR_BITS | minor(status.st_dev), status.st_ino
	};
}

u64 walker_now(const struct walker *walker)
{
	return clock_now(walker->clock) - (u64)walker->time_namespace;
}

/* Other clocks drift from the monotonic one, or step. */
static void compare_clocks(struct walker *walker)
{
	if (walker->clock == CLOCK_MONOTONIC)
		return;

	s64 monotonic_ahead = time_namespace_offset(CLOCK_MONOTONIC);

	walker->to_monotonic = (s64)(monotonic_now() - walker_now(walker)) - monotonic_ahead;
}

/* The rest of the memory is for the rounds of the queue, each as large as the ring. */
static size_t ring_size(const struct walker *walker)
{
	size_t wanted = (size_t)sysconf(_SC_NPROCESSORS_ONLN) * WALK_RING_FOR_EACH_CPU;
	size_t size = SMALLEST_WALK_RING;

	while (2 * size <= MIN(wanted, walker->memory / (1 + KEPT_ROUNDS)))
		size *= 2;
	return size;
}

static struct error *load_common_part(struct walker *walker)
{
	struct walker_maps *maps = &walker->maps;
	struct assembler assembler = { 0 };
	struct utsname host;

	kernel_uname(&host);
	if (bpf_reads_may_deadlock(host.release, host.version))
		return error_new("Linux %s can deadlock when BPF reads a process's memory",
				 host.release);
	walker->own = namespace_of(getpid());
	if (walker->entry < 0)
		TRY(load_entry(walker));
	TRY(bpf_map_new(BPF_MAP_TYPE_HASH, sizeof(struct walked_process), MOST_PROCESSES,
			&maps->processes));
	TRY(bpf_map_new(BPF_MAP_TYPE_PERCPU_ARRAY, scratch_size(), 1, &maps->scratch));
	TRY(bpf_map_new(BPF_MAP_TYPE_ARRAY, sizeof(u64), CACHED_THREADS, &maps->threads));
	TRY(bpf_map_new(BPF_MAP_TYPE_ARRAY, sizeof(u64), CACHED_FINGERPRINTS, &maps->fingerprints));
	TRY(bpf_ring_open(&walker->ring, ring_size(walker)));
	maps->ring = walker->ring.map;
	write_start_program(&assembler, maps, walker->own);
	return install(walker, &assembler, START_SLOT);
}

struct error *walker_check_kernel(void)
{
	struct walker *walker = walker_new(NULL, 0);
	struct error *error = load_common_part(walker);

	walker_free(walker);
	return error;
}

static struct error *start(struct walker *walker)
{
	const struct event_attr *attr = &walker->event_list->events.items[0].attr;

	if (!(attr->flags & ATTR_USE_CLOCKID))
		return error_new("the samples have no clock that BPF can read");
	walker->clock = attr->clockid;
	walker->time_namespace = time_namespace_offset(walker->clock);
	compare_clocks(walker);
	TRY(load_common_part(walker));
	walker->has_started = true;
	return NULL;
}

static struct error *find_programs(struct walker *walker, const struct python_layout *layout,
				   u32 *slot)
{
	struct assembler assembler = { 0 };

	*slot = START_SLOT + 1;
	vec_for_each(known, &walker->layouts) {
		if (!memcmp(known, layout, sizeof(*layout)))
			return NULL;
		*slot += 2;
	}
	write_search_program(&assembler, &walker->maps, layout, *slot);
	TRY(install(walker, &assembler, *slot));
	write_walk_program(&assembler, &walker->maps, layout, *slot + 1);
	TRY(install(walker, &assembler, *slot + 1));
	vec_push(&walker->layouts, *layout);
	return NULL;
}

struct error *walker_add(struct walker *walker, s32 pid, const struct python_layout *layout,
			 struct walked_process *process)
{
	if (!walker->failure && !walker->has_started) {
		walker->failure = start(walker);
		walker_watch_counters(walker);
	}
	if (!walker->failure)
		walker->failure = find_programs(walker, layout, &process->search_slot);
	if (walker->failure) {
		struct error *copy = error_new("%s", walker->failure->message);

		copy->system_code = walker->failure->system_code;
		return copy;
	}
	process->namespace = namespace_of(pid);
	if (process->namespace.inode == walker->own.inode) {
		process->namespace = (struct pid_namespace){ 0 };
	} else if (walker->own.inode && process->namespace.inode) {
		/* BPF is told a task's pid only in the first namespace and in the task's own. */
		errno = EXDEV;
		return error_system("a process is in a pid namespace within afar's own");
	}
	if (!bpf_map_put(walker->maps.processes, (u32)pid, process))
		return error_system("BPF's map holds no more than %d processes", MOST_PROCESSES);
	return NULL;
}

void walker_remove(struct walker *walker, s32 pid)
{
	bpf_map_remove(walker->maps.processes, (u32)pid);
}

static void queue_walk(void *context, struct bytes record)
{
	struct walker *walker = context;

	walk_queue_add(&walker->queue, record, 2 * walker->ring.size);
}

const struct walk *walker_find(struct walker *walker, s32 tid, u64 sample_time)
{
	bpf_ring_drain(&walker->ring, queue_walk, walker);
	return walk_queue_claim(&walker->queue, tid, sample_time + (u64)walker->to_monotonic);
}

void walker_end_round(struct walker *walker)
{
	if (!walker->has_started)
		return;
	walk_queue_end_round(&walker->queue);
	bpf_ring_drain(&walker->ring, queue_walk, walker);
	compare_clocks(walker);
}
