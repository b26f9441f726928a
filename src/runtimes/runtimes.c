#include "runtimes/runtimes.h"

#include <elf.h>
#include <errno.h>

#include "base/map.h"
#include "base/text.h"
#include "perfdata/attachments.h"
#include "runtimes/process_memory.h"

#define MOST_SOURCES 4
#define LARGEST_SHARE (256 * MIB)

struct followed_process {
	struct runtime_process process;
	u64 since;        /* the time of the mapping or fork. Records arrive out of order. */
	u64 mapped_again; /* when the same file was last mapped at the same place */
	enum attach_result result;
};

struct followed_runtime {
	struct runtime runtime;
	struct map processes; /* by pid */
};

struct runtime_refusal {
	const char *problem, *fix;
};

struct runtimes {
	const struct arch *arch;
	struct warnings *warnings;
	struct site_table *sites;
	struct followed_runtime followed[MOST_SOURCES];
	size_t count;

	struct interner file_keys;
	VEC(struct runtime_file *) files; /* by key; NULL for those without a runtime */
	struct arena arena;

	struct interner problems;
	VEC(struct runtime_refusal) refusals;
	size_t attached_refusals;
};

static bool unwinds_any(const struct event_list *event_list)
{
	vec_for_each(event, &event_list->events)
		if (event->is_unwound)
			return true;
	return false;
}

struct runtimes *runtimes_new(const struct event_list *event_list, const struct arch *arch,
			      u64 memory, struct warnings *warnings)
{
	if (!arch || !arch->has_stack_sources || sizeof(long) != 8 || !unwinds_any(event_list))
		return NULL;

	struct runtimes *runtimes = NEW(struct runtimes);
	const size_t share = (size_t)MIN(memory / 4, LARGEST_SHARE);

	runtimes->arch = arch;
	runtimes->warnings = warnings;
	runtimes->sites = site_table_new(share, warnings);
	for (size_t i = 0; i < MOST_SOURCES && stack_sources[i]; i++)
		runtimes->followed[runtimes->count++].runtime =
			(struct runtime){ stack_sources[i], arch, runtimes->sites, runtimes,
					  share };
	runtimes_watch_counters(runtimes, event_list);
	return runtimes;
}

static void let_go(struct followed_process *followed)
{
	if (followed)
		followed->process.runtime->source->detach(&followed->process);
	free(followed);
}

void runtimes_free(struct runtimes *runtimes)
{
	if (!runtimes)
		return;
	array_for_each(each, runtimes->followed, runtimes->count) {
		map_for_each(slot, &each->processes)
			let_go(slot->value);
		map_free(&each->processes);
		if (each->runtime.source->close)
			each->runtime.source->close(&each->runtime);
	}
	vec_for_each(file, &runtimes->files)
		if (*file)
			elf_close((*file)->elf);
	vec_free(&runtimes->files);
	vec_free(&runtimes->refusals);
	interner_free(&runtimes->file_keys);
	interner_free(&runtimes->problems);
	arena_free(&runtimes->arena);
	site_table_free(runtimes->sites);
	free(runtimes);
}

void runtimes_watch_counters(struct runtimes *runtimes, const struct event_list *event_list)
{
	array_for_each(each, runtimes->followed, runtimes->count)
		if (each->runtime.source->watch_counters)
			each->runtime.source->watch_counters(&each->runtime, event_list);
}

enum attach_result runtime_refuse(struct runtime *runtime, const char *fix, const char *format, ...)
{
	struct runtimes *runtimes = runtime->all;
	CLEANUP(buffer_free) struct buffer problem = { 0 };
	va_list arguments;

	buffer_printf(&problem, "%s functions are missing from the stacks, since ",
		      runtime->source->title);
	va_start(arguments, format);
	buffer_vprintf(&problem, format, arguments);
	va_end(arguments);
	if (!interner_add_new(&runtimes->problems, buffer_text(&problem)))
		return ATTACH_REFUSED;

	struct runtime_refusal refusal = { interner_string(&runtimes->problems,
							   buffer_text(&problem)),
					   arena_strdup(&runtimes->arena, fix) };

	vec_push(&runtimes->refusals, refusal);
	warnings_add(runtimes->warnings, "%s: %s", refusal.problem, fix);
	return ATTACH_REFUSED;
}

static enum attach_result try_to_attach(struct runtime_process *process)
{
	u8 byte;

	/* The kernel looks at the permission before it looks at the address. */
	if (process_read(process, 0, &byte, 1) || errno == EFAULT)
		return process->runtime->source->attach(process);
	if (errno == ESRCH)
		return ATTACH_REFUSED;
	return runtime_refuse(process->runtime, "record as root, or with CAP_SYS_PTRACE",
			      "a process's memory cannot be read (%s)", strerror(errno));
}

static struct followed_runtime *followed_of(struct runtime *runtime)
{
	return (struct followed_runtime *)runtime;
}

static void follow(const struct runtime_file *file, s32 pid, u64 bias, u64 time)
{
	struct map *processes = &followed_of(file->runtime)->processes;
	struct followed_process *followed = map_get(processes, (u32)pid);

	if (followed && followed->since >= time)
		return;
	let_go(followed);
	followed = NEW(struct followed_process);
	followed->process = (struct runtime_process){ file->runtime, file, pid, bias };
	followed->since = time;
	map_put(processes, (u32)pid, followed);
	followed->result = try_to_attach(&followed->process);
}

static bool may_hold(const struct stack_source *source, const char *path)
{
	const char *name = path_base_name(path);

	return !strstr(name, ".so") || starts_with(name, source->library);
}

static struct runtime_file *look_into(struct runtimes *runtimes, const char *path, int fd)
{
	AUTO_FREE char *open_path = xasprintf("/proc/self/fd/%d", fd);
	struct elf_file *elf = NULL;

	array_for_each(each, runtimes->followed, runtimes->count) {
		if (!may_hold(each->runtime.source, path))
			continue;
		if (!elf && !succeeded(elf_open(open_path, &elf)))
			return NULL;
		if (!elf->is_64_bit || elf->machine != runtimes->arch->elf_machine ||
		    !each->runtime.source->is_in_file(elf, path))
			continue;

		struct runtime_file file = { &each->runtime, arena_strdup(&runtimes->arena, path),
					     elf };

		return arena_copy(&runtimes->arena, &file, sizeof(file));
	}
	elf_close(elf);
	return NULL;
}

static const struct runtime_file *file_of(struct runtimes *runtimes, const char *path,
					  const struct build_id *id, int fd)
{
	CLEANUP(buffer_free) struct buffer key = { 0 };

	buffer_add(&key, id->bytes, id->size);
	buffer_string(&key, path);

	u32 index = interner_add(&runtimes->file_keys, key.data, key.size);

	if (index == runtimes->files.count)
		vec_push(&runtimes->files, look_into(runtimes, path, fd));
	return runtimes->files.items[index];
}

/* The mapping starts at a page, which may lie before its segment and within another. */
static bool find_bias(const struct elf_file *elf, const struct mmap_fields *mmap, u64 *bias)
{
	array_for_each(segment, elf->segments, elf->segment_count) {
		if (segment->type != PT_LOAD || !(segment->flags & PF_X) ||
		    segment->offset - mmap->file_offset >= mmap->size)
			continue;
		*bias = mmap->start + (segment->offset - mmap->file_offset) - segment->address;
		return true;
	}
	return false;
}

void runtimes_meet_mapping(struct runtimes *runtimes, const struct mmap_fields *mmap, u64 time,
			   const struct build_id *id, int fd)
{
	const struct runtime_file *file = file_of(runtimes, mmap->path, id, fd);
	u64 bias;

	if (!file || !find_bias(file->elf, mmap, &bias))
		return;

	struct followed_process *known =
		map_get(&followed_of(file->runtime)->processes, (u32)mmap->pid);

	/* /proc may tell of a mapping again. After an exec, the waiting record of that ends it. */
	if (known && known->process.file == file && known->process.bias == bias)
		known->mapped_again = MAX(known->mapped_again, time);
	else
		follow(file, mmap->pid, bias, time);
}

static void follow_child(struct runtimes *runtimes, const struct task_fields *fork, u64 time)
{
	array_for_each(each, runtimes->followed, runtimes->count) {
		const struct followed_process *parent =
			map_get(&each->processes, (u32)fork->parent_pid);

		if (parent && parent->since < time)
			follow(parent->process.file, fork->pid, parent->process.bias, time);
	}
}

static void end_program(struct runtimes *runtimes, s32 pid, u64 time)
{
	array_for_each(each, runtimes->followed, runtimes->count) {
		const struct followed_process *followed = map_get(&each->processes, (u32)pid);

		if (!followed || followed->since >= time)
			continue;
		if (followed->mapped_again > time)
			follow(followed->process.file, pid, followed->process.bias,
			       followed->mapped_again);
		else
			let_go(map_remove(&each->processes, (u32)pid));
	}
}

void runtimes_meet(struct runtimes *runtimes, const struct record *record,
		   const struct event *event)
{
	struct task_fields task;

	if (record->type == RECORD_FORK && task_decode(record, event, &task) &&
	    task.pid == task.tid)
		follow_child(runtimes, &task, record->time);
}

void runtimes_take(struct runtimes *runtimes, const struct record *record,
		   const struct event *event)
{
	struct task_fields task;
	struct comm_fields comm;

	if (record->type == RECORD_COMM && comm_decode(record, event, &comm) && comm.is_exec)
		end_program(runtimes, comm.pid, record->time);
	if ((record->type != RECORD_FORK && record->type != RECORD_EXIT) ||
	    !task_decode(record, event, &task) || task.pid != task.tid)
		return;
	end_program(runtimes, task.pid, record->time);
	if (record->type == RECORD_FORK)
		follow_child(runtimes, &task, record->time);
}

void runtimes_end_round(struct runtimes *runtimes)
{
	array_for_each(each, runtimes->followed, runtimes->count) {
		map_for_each(slot, &each->processes) {
			struct followed_process *followed = slot->value;

			if (followed->result == ATTACH_LATER)
				followed->result = try_to_attach(&followed->process);
		}
		if (each->runtime.source->end_round)
			each->runtime.source->end_round(&each->runtime);
	}
}

struct attached_sources runtimes_of(const struct runtimes *runtimes, s32 pid)
{
	struct attached_sources sources = { 0 };

	array_for_each(each, runtimes->followed, runtimes->count) {
		struct followed_process *followed = map_get(&each->processes, (u32)pid);

		if (followed && followed->result == ATTACH_DONE)
			*(each->runtime.source->step ? &sources.stepping : &sources.splicing) =
				&followed->process;
	}
	return sources;
}

enum runtime_step runtimes_step(void *stepping, struct runtime_frame *frame)
{
	struct runtime_process *process = stepping;

	return process->runtime->source->step(process, frame);
}

struct site_table *runtimes_sites(const struct runtimes *runtimes)
{
	return runtimes->sites;
}

void runtimes_begin(struct runtimes *runtimes)
{
	site_table_begin(runtimes->sites);
	runtimes->attached_refusals = 0;
}

void runtimes_attach(struct runtimes *runtimes, bool all, struct encoder *attachments)
{
	site_table_attach(runtimes->sites, all, attachments);
	for (size_t i = all ? 0 : runtimes->attached_refusals; i < runtimes->refusals.count; i++) {
		const struct runtime_refusal *refusal = &runtimes->refusals.items[i];

		encode_attachment(attachments,
				  &(struct attachment){ ATTACHMENT_RUNTIME_REFUSAL,
							.name = refusal->problem,
							.content = { (const u8 *)refusal->fix,
								     strlen(refusal->fix) + 1 } });
	}
	runtimes->attached_refusals = runtimes->refusals.count;
}
