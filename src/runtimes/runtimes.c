#include "runtimes/runtimes.h"

#include <elf.h>
#include <errno.h>

#include "base/map.h"
#include "base/text.h"
#include "perfdata/attachments.h"
#include "runtimes/process_memory.h"

#define MOST_SOURCES 4
#define LARGEST_SHARE (256 * MIB)

struct runtime_mapping {
	const struct runtime_file *file;
	u64 bias, time;
};

struct followed_process {
	struct runtime_process process;
	u64 since;     /* the time of the mapping or fork. Records arrive out of order. */
	u64 last_exec; /* that has arrived, though it may not have been taken */
	/* The last of each file. One may be the next program's, or the copy that comes to run. */
	VEC(struct runtime_mapping) others;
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
	runtimes->sites = site_table_new(share);
	for (size_t i = 0; i < MOST_SOURCES && stack_sources[i]; i++)
		runtimes->followed[runtimes->count++].runtime =
			(struct runtime){ stack_sources[i], arch, runtimes->sites, runtimes,
					  share };
	runtimes_watch_counters(runtimes, event_list);
	return runtimes;
}

static void let_go(struct followed_process *followed)
{
	if (!followed)
		return;
	followed->process.runtime->source->detach(&followed->process);
	vec_free(&followed->others);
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

static void report_once(struct runtimes *runtimes, const char *problem, const char *fix)
{
	if (!interner_add_new(&runtimes->problems, problem))
		return;

	struct runtime_refusal refusal = { interner_string(&runtimes->problems, problem),
					   arena_strdup(&runtimes->arena, fix) };

	vec_push(&runtimes->refusals, refusal);
	warnings_add(runtimes->warnings, "%s: %s", problem, fix);
}

enum attach_result runtime_refuse(struct runtime *runtime, const char *fix, const char *format, ...)
{
	CLEANUP(buffer_free) struct buffer problem = { 0 };
	va_list arguments;

	buffer_printf(&problem, "%s functions are missing from the stacks, since ",
		      runtime->source->title);
	va_start(arguments, format);
	buffer_vprintf(&problem, format, arguments);
	va_end(arguments);
	report_once(runtime->all, buffer_text(&problem), fix);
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

static struct runtime_process process_of(struct runtime_mapping mapping, s32 pid)
{
	return (struct runtime_process){ mapping.file->runtime, mapping.file, pid, mapping.bias };
}

static struct runtime_mapping mapping_of(const struct followed_process *followed)
{
	return (struct runtime_mapping){ followed->process.file, followed->process.bias,
					 followed->since };
}

static bool is_followed(const struct followed_process *followed, struct runtime_mapping mapping)
{
	return followed->process.file == mapping.file && followed->process.bias == mapping.bias;
}

static void attach_to(struct followed_process *followed, struct runtime_mapping mapping, s32 pid)
{
	followed->process = process_of(mapping, pid);
	followed->since = mapping.time;
	followed->result = try_to_attach(&followed->process);
}

static void switch_to(struct followed_process *followed, struct runtime_mapping mapping)
{
	followed->process.runtime->source->detach(&followed->process);
	attach_to(followed, mapping, followed->process.pid);
}

static void note_other(struct followed_process *followed, struct runtime_mapping mapping)
{
	vec_for_each(other, &followed->others) {
		if (other->file != mapping.file)
			continue;
		if (other->time < mapping.time)
			*other = mapping;
		return;
	}
	vec_push(&followed->others, mapping);
}

/* The first mapping of a process is followed, and the others wait. */
static struct followed_process *follow(struct runtime_mapping mapping, s32 pid)
{
	struct map *processes = &followed_of(mapping.file->runtime)->processes;
	struct followed_process *followed = map_get(processes, (u32)pid);

	if (followed) {
		note_other(followed, mapping);
		return followed;
	}
	followed = NEW(struct followed_process);
	map_put(processes, (u32)pid, followed);
	attach_to(followed, mapping, pid);
	return followed;
}

/* What was mapped before `time` is gone. The first mapping since then takes over. */
static void end_mappings(struct followed_runtime *runtime, s32 pid, u64 time)
{
	struct followed_process *followed = map_get(&runtime->processes, (u32)pid);
	struct runtime_mapping first = { 0 };
	size_t kept = 0;

	if (!followed)
		return;
	vec_for_each(other, &followed->others) {
		if (other->time < time)
			continue;
		if (!first.file || other->time < first.time)
			first = *other;
		followed->others.items[kept++] = *other;
	}
	followed->others.count = kept;
	if (followed->since >= time)
		return;
	if (first.file)
		switch_to(followed, first);
	else
		let_go(map_remove(&runtime->processes, (u32)pid));
}

/* A program may load a second copy of its runtime, and start either. */
static void prefer_running_copy(struct followed_process *followed)
{
	const struct stack_source *source = followed->process.runtime->source;

	vec_for_each(other, &followed->others) {
		const struct runtime_process rival = process_of(*other, followed->process.pid);
		const struct runtime_mapping idle = mapping_of(followed);

		if (is_followed(followed, *other))
			continue;
		if (source->is_running(&followed->process))
			return;
		if (source->is_running(&rival)) {
			switch_to(followed, *other);
			note_other(followed, idle);
			return;
		}
	}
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

	const struct runtime_mapping mapping = { file, bias, time };
	const struct followed_process *followed = follow(mapping, mmap->pid);

	/* Waiting for the exec's turn would cost the new program its first samples. */
	if (!is_followed(followed, mapping) && followed->last_exec < time)
		end_mappings(followed_of(file->runtime), mmap->pid, followed->last_exec);
}

static void inherit(struct runtime_mapping mapping, s32 child, u64 time)
{
	if (mapping.time < time)
		follow((struct runtime_mapping){ mapping.file, mapping.bias, time }, child);
}

static void end_program(struct runtimes *runtimes, s32 pid, u64 time)
{
	array_for_each(each, runtimes->followed, runtimes->count)
		end_mappings(each, pid, time);
}

static void follow_child(struct runtimes *runtimes, const struct task_fields *fork, u64 time)
{
	end_program(runtimes, fork->pid, time);
	array_for_each(each, runtimes->followed, runtimes->count) {
		const struct followed_process *parent =
			map_get(&each->processes, (u32)fork->parent_pid);

		if (!parent || fork->pid == fork->parent_pid)
			continue;
		inherit(mapping_of(parent), fork->pid, time);
		vec_for_each(other, &parent->others)
			inherit(*other, fork->pid, time);
	}
}

static void note_exec(struct runtimes *runtimes, s32 pid, u64 time)
{
	array_for_each(each, runtimes->followed, runtimes->count) {
		struct followed_process *followed = map_get(&each->processes, (u32)pid);

		if (followed)
			followed->last_exec = MAX(followed->last_exec, time);
	}
}

void runtimes_meet(struct runtimes *runtimes, const struct record *record,
		   const struct event *event)
{
	struct task_fields task;
	struct comm_fields comm;

	if (record->type == RECORD_COMM && comm_decode(record, event, &comm) && comm.is_exec)
		note_exec(runtimes, comm.pid, record->time);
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
	if (record->type == RECORD_FORK)
		follow_child(runtimes, &task, record->time);
	else
		end_program(runtimes, task.pid, record->time);
}

void runtimes_end_round(struct runtimes *runtimes)
{
	array_for_each(each, runtimes->followed, runtimes->count) {
		map_for_each(slot, &each->processes) {
			struct followed_process *followed = slot->value;

			prefer_running_copy(followed);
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
	if (site_table_has_overflowed(runtimes->sites))
		report_once(runtimes,
			    "the table of Python and Java names is full, so new functions and "
			    "lines show as " OVERFLOW_REMARK,
			    "restart afar, which empties it; a larger --max-memory gives it up to "
			    "32 MiB");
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
