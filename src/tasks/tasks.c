#include "tasks/tasks.h"

#include <stdio.h>

#include "tasks/copied_code.h"
#include "tasks/mappings.h"

/* A task is sampled for a moment after its exit record, so it is kept until this many follow. */
#define EXITS_REMEMBERED 1024
#define EXITS_AFTER_COMPACTING 64

/* An address space as it changes. */
struct process {
	struct address_space present;
	struct address_space *given;  /* a copy of `present` that was given out, or NULL */
	struct mapping_tree *program; /* its code, as it was loaded */
	bool awaits_program;          /* the next file of code after an exec is that */
	u32 task_count;
	u64 born; /* the time of its fork or last exec; 0 if neither was seen */
};

struct outdated_space {
	struct address_space *space;
	u64 last_epoch;
};

struct tasks {
	struct dsos *dsos;
	mapping_editor *edit_mapping; /* or NULL */
	void *editor_context;
	struct map by_tid;
	struct interner names;
	struct arena arena;
	u32 task_count;
	u64 last_version;

	struct process kernel;
	struct dso *kernel_image;
	VEC(struct mapping) kernel_parts; /* the modules mapped before the image was */

	pthread_mutex_t cgroup_lock; /* for these two */
	struct map cgroups;          /* their paths, by id */
	struct interner cgroup_paths;

	struct task *exited[EXITS_REMEMBERED];
	size_t exit_count;
	u64 epoch;
	VEC(struct outdated_space) outdated;
};

static void release_trees(struct address_space *space)
{
	mapping_tree_release(space->mappings);
	mapping_tree_release(space->before_exec);
	mapping_tree_release(space->jitted);
}

static void withdraw_space(struct tasks *tasks, struct process *process)
{
	if (process->given)
		vec_push(&tasks->outdated, (struct outdated_space){ process->given, tasks->epoch });
	process->given = NULL;
}

/* The space of `process`, ready to be changed. */
static struct address_space *next_version(struct tasks *tasks, struct process *process)
{
	withdraw_space(tasks, process);
	process->present.version = process->present.code_version = ++tasks->last_version;
	return &process->present;
}

static struct address_space copy_space(const struct address_space *space)
{
	return (struct address_space){ space->version, space->code_version,
				       mapping_tree_hold(space->mappings),
				       mapping_tree_hold(space->before_exec),
				       mapping_tree_hold(space->jitted) };
}

static const struct address_space *give_space(struct process *process)
{
	if (unlikely(!process->given)) {
		process->given = NEW(struct address_space);
		*process->given = copy_space(&process->present);
	}
	return process->given;
}

static void add_mapping(struct tasks *tasks, struct process *process, const struct mapping *mapping)
{
	const u64 code_version = process->present.code_version;
	struct address_space *space = next_version(tasks, process);

	/* Allocators map data all the time, which need not empty the caches of addresses. */
	if (!mapping->executable && !space->before_exec && !space->jitted &&
	    !mapping_tree_has_code(space->mappings, mapping->start, mapping->last))
		space->code_version = code_version;
	space->mappings = mapping_tree_add(space->mappings, mapping);
	if (space->jitted && mapping->dso->kind == DSO_FILE)
		space->jitted = mapping_tree_remove(space->jitted, mapping->start, mapping->last);
}

static void leave_process(struct tasks *tasks, struct task *task)
{
	struct process *process = task->process;

	task->process = NULL;
	if (!process || --process->task_count)
		return;
	withdraw_space(tasks, process);
	release_trees(&process->present);
	mapping_tree_release(process->program);
	free(process);
}

static void set_name(struct tasks *tasks, struct task *task, const char *name)
{
	task->name = interner_string(&tasks->names, name);
	if (!task->first_name)
		task->first_name = task->name;
}

/* Tasks so far into their exit that they have no tid are told apart by pid. */
static u64 key_of(s32 pid, s32 tid)
{
	return tid == -1 ? BIT(32) | (u32)pid : (u32)tid;
}

/* A thread shares its leader's memory, even if neither was seen to start. */
static void join_process(struct tasks *tasks, struct task *task)
{
	if (task->pid == task->tid || task->pid == -1) {
		task->process = NEW(struct process);
		next_version(tasks, task->process);
	} else {
		task->process = tasks_find(tasks, task->pid, task->pid)->process;
	}
	task->process->task_count++;
}

static struct task *start_task(struct tasks *tasks, s32 pid, s32 tid)
{
	struct task *task = ARENA_NEW(&tasks->arena, struct task);
	struct task *earlier = map_get(&tasks->by_tid, key_of(pid, tid));
	char number[16];

	if (earlier)
		leave_process(tasks, earlier);
	snprintf(number, sizeof(number), ":%d", tid);
	*task = (struct task){ .pid = pid,
			       .tid = tid,
			       .index = tasks->task_count++,
			       .name = interner_string(&tasks->names, number) };
	if (!tid)
		set_name(tasks, task, "swapper");
	map_put(&tasks->by_tid, key_of(pid, tid), task);
	join_process(tasks, task);
	return task;
}

struct task *tasks_find_known(const struct tasks *tasks, s32 pid, s32 tid)
{
	struct task *task = map_get(&tasks->by_tid, key_of(pid, tid));

	return task && (task->pid == pid || pid == -1) ? task : NULL;
}

struct task *tasks_find(struct tasks *tasks, s32 pid, s32 tid)
{
	struct task *task = tasks_find_known(tasks, pid, tid);

	if (likely(task))
		return task;
	task = map_get(&tasks->by_tid, key_of(pid, tid));
	/* With another pid, the tid was used again and its fork record is missing. */
	if (!task || task->pid != -1)
		return start_task(tasks, pid, tid);
	task->pid = pid;
	if (pid != tid) {
		leave_process(tasks, task);
		join_process(tasks, task);
	}
	return task;
}

static void apply_fork(struct tasks *tasks, const struct task_fields *fork, u64 time,
		       bool copies_memory)
{
	const struct task *parent = tasks_find(tasks, fork->parent_pid, fork->parent_tid);
	struct task *child = start_task(tasks, fork->pid, fork->tid);

	if (parent->first_name)
		set_name(tasks, child, parent->name);
	if (fork->pid == fork->tid)
		child->process->born = time;
	if (copies_memory && fork->pid == fork->tid && parent->process) {
		child->process->present = copy_space(&parent->process->present);
		child->process->program = mapping_tree_hold(parent->process->program);
	}
}

static void forget_task(struct tasks *tasks, struct task *task)
{
	u64 key = key_of(task->pid, task->tid);

	/* Threads that start later find their process through its leader. */
	if (!task->process || (task->pid == task->tid && task->process->task_count > 1))
		return;

	struct task *leader = map_get(&tasks->by_tid, key_of(task->pid, task->pid));

	map_remove(&tasks->by_tid, key);
	leave_process(tasks, task);
	if (leader && leader != task && leader->exited_long_ago)
		forget_task(tasks, leader);
}

static void let_exit_pass(struct tasks *tasks, struct task **exited)
{
	if (*exited && (*exited)->has_exited) {
		(*exited)->exited_long_ago = true;
		forget_task(tasks, *exited);
	}
	*exited = NULL;
}

void tasks_compact(struct tasks *tasks)
{
	CLEANUP(arena_free) struct arena old_arena UNUSED = tasks->arena;
	CLEANUP(interner_free) struct interner old_names UNUSED = tasks->names;

	for (size_t i = 0; i < EXITS_REMEMBERED - EXITS_AFTER_COMPACTING; i++)
		let_exit_pass(tasks, &tasks->exited[(tasks->exit_count + i) % EXITS_REMEMBERED]);
	tasks->arena = (struct arena){ 0 };
	tasks->names = (struct interner){ 0 };
	map_for_each(slot, &tasks->by_tid) {
		struct task *task = slot->value =
			arena_copy(&tasks->arena, slot->value, sizeof(*task));

		task->name = interner_string(&tasks->names, task->name);
		if (task->first_name)
			task->first_name = interner_string(&tasks->names, task->first_name);
	}
	for (struct task **at = tasks->exited; at < tasks->exited + EXITS_REMEMBERED; at++)
		*at = *at && (*at)->process
			      ? map_get(&tasks->by_tid, key_of((*at)->pid, (*at)->tid))
			      : NULL;
}

static void apply_exit(struct tasks *tasks, const struct task_fields *exit)
{
	struct task *task = map_get(&tasks->by_tid, key_of(exit->pid, exit->tid));

	if (!task)
		return;

	struct task **oldest = &tasks->exited[tasks->exit_count++ % EXITS_REMEMBERED];

	let_exit_pass(tasks, oldest);
	task->has_exited = true;
	*oldest = task;
}

static void apply_comm(struct tasks *tasks, const struct comm_fields *comm, u64 time)
{
	struct task *task = tasks_find(tasks, comm->pid, comm->tid);

	set_name(tasks, task, comm->name);
	if (comm->is_exec) {
		struct address_space *space = next_version(tasks, task->process);

		/* A thread that calls exec takes over the tid of its leader, which exits. */
		task->has_exited = task->exited_long_ago = false;
		task->process->born = time;
		mapping_tree_release(space->before_exec);
		space->before_exec = space->mappings;
		mapping_tree_release(space->jitted);
		mapping_tree_release(task->process->program);
		space->mappings = space->jitted = task->process->program = NULL;
		task->process->awaits_program = true;
	}
}

/* Old recorders stretch the image's mapping over the modules, so modules go on top of it. */
static void apply_kernel_mapping(struct tasks *tasks, const struct mapping *mapping)
{
	add_mapping(tasks, &tasks->kernel, mapping);
	if (mapping->dso->kind != DSO_KERNEL) {
		if (!tasks->kernel_image)
			vec_push(&tasks->kernel_parts, *mapping);
		return;
	}
	tasks->kernel_image = mapping->dso;
	vec_for_each(part, &tasks->kernel_parts) {
		struct mapping trimmed = *part;
		u64 image = mapping->dso->reference_address;

		/* They also stretch the last module below the image up to the end of memory. */
		if (trimmed.start < image)
			trimmed.last = MIN(trimmed.last, image - 1);
		add_mapping(tasks, &tasks->kernel, &trimmed);
	}
	vec_free(&tasks->kernel_parts);
}

/* Of a process that was running already, the program is taken to be the lowest file. */
static bool is_of_program(const struct process *process, const struct mapping *code, bool is_listed)
{
	const struct mapping *known = mapping_tree_find_below(process->program, UINT64_MAX);

	return known ? known->dso == code->dso : process->awaits_program || is_listed;
}

static void apply_user_mapping(struct tasks *tasks, struct mmap_fields *mmap)
{
	struct process *process = tasks_find(tasks, mmap->pid, mmap->tid)->process;
	struct mapping mapping, copy;

	if (tasks->edit_mapping && mmap->executable)
		tasks->edit_mapping(tasks->editor_context, mmap);
	if (!user_mapping_from(mmap, process->born, tasks->dsos, &mapping))
		return;
	if (mapping.executable && mapping.dso->kind == DSO_FILE) {
		bool is_program = is_of_program(process, &mapping, !mmap->time);

		if (is_program)
			process->program = mapping_tree_add(process->program, &mapping);
		if (!mmap->time &&
		    find_copied_code_before(process->present.mappings, &mapping, is_program, &copy))
			add_mapping(tasks, process, &copy);
	}
	recognize_copied_code(process->present.mappings, process->program, &mapping);
	add_mapping(tasks, process, &mapping);
}

static bool apply_mmap(struct tasks *tasks, const struct record *record, const struct event *event)
{
	enum cpu_mode mode = record_misc(record, event->big_endian) & MISC_CPU_MODE;
	struct mmap_fields mmap;
	struct mapping mapping;

	if (!mmap_decode(record, event, &mmap))
		return false;
	if (mode == CPU_MODE_KERNEL) {
		if (kernel_mapping_from(&mmap, tasks->dsos, &mapping))
			apply_kernel_mapping(tasks, &mapping);
	} else if (mode != CPU_MODE_GUEST_KERNEL && mode != CPU_MODE_GUEST_USER) {
		apply_user_mapping(tasks, &mmap);
	}
	return true;
}

static bool apply_ksymbol(struct tasks *tasks, const struct record *record,
			  const struct event *event)
{
	struct ksymbol_fields ksymbol;
	struct mapping mapping;

	if (!ksymbol_decode(record, event, &ksymbol))
		return false;
	if (!symbol_mapping_from(&ksymbol, tasks->dsos, &mapping))
		return true;
	if (ksymbol.is_removal) {
		struct address_space *space = next_version(tasks, &tasks->kernel);

		space->mappings = mapping_tree_remove(space->mappings, mapping.start, mapping.last);
	} else {
		apply_kernel_mapping(tasks, &mapping);
	}
	return true;
}

static bool apply_build_id(struct tasks *tasks, const struct record *record,
			   const struct event *event)
{
	struct cursor in =
		cursor_over((struct bytes){ record->bytes, record->size }, event->big_endian);
	struct build_id_entry entry;

	if (!build_id_entry_decode(&in, &entry))
		return false;
	tasks_add_build_id(tasks, &entry);
	return true;
}

void tasks_add_build_id(struct tasks *tasks, const struct build_id_entry *entry)
{
	/* A recorder that found a vmlinux lists the kernel under that file's path. */
	bool is_image = entry->mode == CPU_MODE_KERNEL && entry->path[0] != '[' &&
			strstr(entry->path, "vmlinu") && !strstr(entry->path, ".ko");

	if (entry->mode != CPU_MODE_GUEST_KERNEL && entry->mode != CPU_MODE_GUEST_USER)
		dsos_add_build_id(tasks->dsos, is_image ? KERNEL_NAME : entry->path, &entry->id);
}

u64 task_process_born(const struct task *task)
{
	return task->process->born;
}

void tasks_add_jitted(struct tasks *tasks, s32 pid, const struct mapping *mapping)
{
	struct address_space *space = next_version(tasks, tasks_find(tasks, pid, pid)->process);

	space->jitted = mapping_tree_add(space->jitted, mapping);
}

void tasks_remove_jitted(struct tasks *tasks, s32 pid, u64 start, u64 last)
{
	struct address_space *space = next_version(tasks, tasks_find(tasks, pid, pid)->process);

	space->jitted = mapping_tree_remove(space->jitted, start, last);
}

static bool apply_cgroup(struct tasks *tasks, const struct record *record,
			 const struct event *event)
{
	struct cursor body = record_body(record, event);
	u64 id = cursor_u64(&body);
	const char *path = cursor_string(&body);
	GUARD(&tasks->cgroup_lock);

	if (!body.failed)
		map_put(&tasks->cgroups, id, (void *)interner_string(&tasks->cgroup_paths, path));
	return !body.failed;
}

const char *tasks_cgroup_path(struct tasks *tasks, u64 id)
{
	GUARD(&tasks->cgroup_lock);
	return map_get(&tasks->cgroups, id) ?: "unknown";
}

bool tasks_apply(struct tasks *tasks, const struct record *record, const struct event *event)
{
	struct comm_fields comm;
	struct task_fields task;

	switch (record->type) {
	case RECORD_MMAP:
	case RECORD_MMAP2:
		return apply_mmap(tasks, record, event);
	case RECORD_KSYMBOL:
		return apply_ksymbol(tasks, record, event);
	case RECORD_CGROUP:
		return apply_cgroup(tasks, record, event);
	case RECORD_HEADER_BUILD_ID:
		return apply_build_id(tasks, record, event);
	case RECORD_COMM:
		if (!comm_decode(record, event, &comm))
			return false;
		apply_comm(tasks, &comm, record->time);
		return true;
	case RECORD_FORK:
	case RECORD_EXIT:
		if (!task_decode(record, event, &task))
			return false;
		if (record->type == RECORD_EXIT)
			apply_exit(tasks, &task);
		else
			apply_fork(tasks, &task, record->time,
				   !(record_misc(record, event->big_endian) & MISC_FORK_EXEC));
		return true;
	default:
		return true;
	}
}

const struct address_space *tasks_user_space(struct tasks *tasks, struct task *task,
					     enum cpu_mode mode)
{
	if (unlikely(task->process->present.before_exec) && mode == CPU_MODE_USER) {
		struct address_space *space = next_version(tasks, task->process);

		mapping_tree_release(space->before_exec);
		space->before_exec = NULL;
	}
	return give_space(task->process);
}

const struct address_space *tasks_kernel_space(struct tasks *tasks)
{
	return give_space(&tasks->kernel);
}

struct dso *tasks_kernel(const struct tasks *tasks)
{
	return tasks->kernel_image;
}

void tasks_next_epoch(struct tasks *tasks)
{
	tasks->epoch++;
}

bool tasks_would_release(const struct tasks *tasks, u64 count, size_t spaces)
{
	return tasks->outdated.count >= spaces &&
	       tasks->outdated.items[spaces - 1].last_epoch < count;
}

void tasks_release_epochs(struct tasks *tasks, u64 count)
{
	size_t freed = 0;

	for (; freed < tasks->outdated.count && tasks->outdated.items[freed].last_epoch < count;
	     freed++) {
		release_trees(tasks->outdated.items[freed].space);
		free(tasks->outdated.items[freed].space);
	}
	vec_drop_front(&tasks->outdated, freed);
}

struct tasks *tasks_new(struct dsos *dsos)
{
	struct tasks *tasks = NEW(struct tasks);

	tasks->dsos = dsos;
	pthread_mutex_init(&tasks->cgroup_lock, NULL);
	next_version(tasks, &tasks->kernel);
	return tasks;
}

void tasks_edit_mappings(struct tasks *tasks, mapping_editor *edit, void *context)
{
	tasks->edit_mapping = edit;
	tasks->editor_context = context;
}

void tasks_free(struct tasks *tasks)
{
	if (!tasks)
		return;
	map_for_each(slot, &tasks->by_tid)
		leave_process(tasks, slot->value);
	withdraw_space(tasks, &tasks->kernel);
	release_trees(&tasks->kernel.present);
	tasks_release_epochs(tasks, UINT64_MAX);
	vec_free(&tasks->outdated);
	vec_free(&tasks->kernel_parts);
	map_free(&tasks->cgroups);
	interner_free(&tasks->cgroup_paths);
	pthread_mutex_destroy(&tasks->cgroup_lock);
	map_free(&tasks->by_tid);
	interner_free(&tasks->names);
	arena_free(&tasks->arena);
	free(tasks);
}
