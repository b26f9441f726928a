#include "profile/syscalls/tracker.h"

#include "perfdata/joining.h"
#include "profile/syscalls/descriptors.h"
#include "profile/syscalls/paths.h"

#define RECENT_TYPES 512

struct calling_process {
	s32 pid;
	u64 threads, losses_seen;
	/* Of its mappings since its last exec. Only a 32-bit program has none above 4 GiB. */
	bool has_low, has_high;
	struct descriptor_table descriptors;
};

struct followed_thread {
	struct calling_thread shown;
	struct calling_process *process;
	bool is_in_call, is_newborn, has_executed;
	u64 losses_at_entry;
	struct syscall call;
	struct buffer texts;
	told_path_list paths;
};

struct syscall_tracker {
	syscall_taker *take;
	void *context;

	const struct event *entry, *exit;
	struct number_field entry_number, first_register, exit_number, result;
	VEC(struct path_source) path_sources; /* by index of event */
	bool has_paths, sees_descriptors;

	struct syscall_types types;
	const struct syscall_type
		*recent_types[2][RECENT_TYPES]; /* of 64-bit and of 32-bit tasks */
	struct map threads, processes;
	struct followed_thread *latest;
	struct interner names;
	u64 thread_count, losses;
};

struct syscall_tracker *syscall_tracker_new(syscall_taker *take, void *context)
{
	struct syscall_tracker *tracker = NEW(struct syscall_tracker);

	tracker->take = take;
	tracker->context = context;
	return tracker;
}

static void free_unless_used(struct calling_process *process)
{
	if (!process || process->threads)
		return;
	descriptors_clear(&process->descriptors);
	free(process);
}

static void free_thread(struct syscall_tracker *tracker, struct followed_thread *thread)
{
	struct calling_process *process = thread->process;

	if (!--process->threads && map_get(&tracker->processes, (u32)process->pid) == process)
		map_remove(&tracker->processes, (u32)process->pid);
	free_unless_used(process);
	tracker->latest = NULL;
	told_paths_clear(&thread->paths);
	vec_free(&thread->paths);
	buffer_free(&thread->texts);
	free(thread);
}

void syscall_tracker_free(struct syscall_tracker *tracker)
{
	if (!tracker)
		return;
	map_for_each(slot, &tracker->threads)
		free_thread(tracker, slot->value);
	map_free(&tracker->threads);
	map_for_each(slot, &tracker->processes)
		free_unless_used(slot->value);
	map_free(&tracker->processes);
	vec_free(&tracker->path_sources);
	interner_free(&tracker->names);
	syscall_types_free(&tracker->types);
	free(tracker);
}

static struct calling_process *add_process(struct syscall_tracker *tracker, s32 pid)
{
	struct calling_process *process = NEW(struct calling_process);

	free_unless_used(map_get(&tracker->processes, (u32)pid));
	process->pid = pid;
	process->losses_seen = tracker->losses;
	map_put(&tracker->processes, (u32)pid, process);
	return process;
}

static void take_open_files(struct syscall_tracker *tracker, const struct attachments *attachments)
{
	const struct attachment *files = attachments_find(attachments, ATTACHMENT_OPEN_FILES, NULL);
	struct cursor list =
		cursor_over(files ? files->content : (struct bytes){ 0 }, attachments->big_endian);

	while (cursor_left(&list)) {
		u32 pid = cursor_u32(&list), fd = cursor_u32(&list);
		const char *name = cursor_string(&list);
		struct calling_process *process =
			map_get(&tracker->processes, pid) ?: add_process(tracker, (s32)pid);

		if (!list.failed)
			descriptors_set(&process->descriptors, (s32)fd, name, true);
	}
}

static struct error *bind_entry(struct syscall_tracker *tracker, const struct event *event,
				const struct trace_format *format)
{
	const struct trace_field *registers = trace_format_field(format, "args");

	tracker->entry = event;
	tracker->entry_number = tracker->first_register = number_field_named(format, "id");
	if (!registers || !tracker->entry_number.type.size ||
	    registers->size != SYSCALL_ARGUMENTS * (u32)tracker->entry_number.type.size)
		return error_new("%s lacks the number or the six arguments", event->name);
	tracker->first_register.offset = registers->offset;
	tracker->first_register.type.is_signed = false;
	return event_check_pairable(event);
}

static struct error *bind_exit(struct syscall_tracker *tracker, const struct event *event,
			       const struct trace_format *format)
{
	tracker->exit = event;
	tracker->exit_number = number_field_named(format, "id");
	tracker->result = number_field_named(format, "ret");
	if (!tracker->exit_number.type.size || !tracker->result.type.size)
		return error_new("%s lacks the number or the result", event->name);
	return event_check_pairable(event);
}

static struct error *bind_event(struct syscall_tracker *tracker, const struct profile *profile,
				const struct event *event)
{
	const struct trace_format *format = profile_trace_format(profile, event);

	if (!tracker->entry &&
	    profile_tracepoint_named(profile, event, "raw_syscalls", "sys_enter"))
		return bind_entry(tracker, event, format);
	if (!tracker->exit && profile_tracepoint_named(profile, event, "raw_syscalls", "sys_exit"))
		return bind_exit(tracker, event, format);
	if (format)
		*vec_slot(&tracker->path_sources, event->index) = path_source_of(format);
	return NULL;
}

struct error *syscall_tracker_bind(struct syscall_tracker *tracker, const struct profile *profile)
{
	const struct recording *recording = profile->recording;
	const struct arch *kernel = profile->origin.arch;

	tracker->entry = tracker->exit = NULL;
	tracker->path_sources.count = 0;
	vec_for_each(event, &recording->events)
		TRY(error_wrap(bind_event(tracker, profile, *event), "%s", recording->path));
	tracker->has_paths = false;
	vec_for_each(source, &tracker->path_sources)
		tracker->has_paths |= source->count && tracker->entry && tracker->exit;
	/* The key 1 says that some threads of a process were not recorded. */
	tracker->sees_descriptors =
		tracker->has_paths &&
		!attachments_find(&recording->attachments, ATTACHMENT_OPEN_FILES, &(u64){ 1 });
	if (syscall_tracker_has_calls(tracker) && (!kernel || !syscall_abi_of(kernel, false, 0)))
		return error_new("%s: the system calls of its architecture (%s) are unknown",
				 recording->path, recording->arch ?: "not recorded");
	if (!tracker->thread_count)
		take_open_files(tracker, &recording->attachments);
	tracker->types.kernel = kernel;
	tracker->types.big_endian = recording->big_endian;
	return NULL;
}

bool syscall_tracker_has_calls(const struct syscall_tracker *tracker)
{
	return tracker->entry || tracker->exit;
}

bool syscall_tracker_has_paths(const struct syscall_tracker *tracker)
{
	return tracker->has_paths;
}

bool syscall_tracker_reads(const struct syscall_tracker *tracker, const struct event *event)
{
	return event == tracker->entry || event == tracker->exit ||
	       (tracker->entry && event->index < tracker->path_sources.count &&
		tracker->path_sources.items[event->index].count);
}

/* Any descriptor may have been closed during a loss. */
static struct descriptor_table *descriptors_of(struct syscall_tracker *tracker,
					       struct calling_process *process)
{
	if (unlikely(process->losses_seen != tracker->losses))
		descriptors_clear(&process->descriptors);
	process->losses_seen = tracker->losses;
	return &process->descriptors;
}

static void add_text(struct followed_thread *thread, unsigned argument, const char *text)
{
	if (text) {
		buffer_char(&thread->texts, (char)argument);
		buffer_add(&thread->texts, text, strlen(text) + 1);
	}
	thread->call.texts = buffer_bytes(&thread->texts);
}

/* False if one is missing. */
static bool add_paths(struct followed_thread *thread)
{
	const struct syscall_type *type = thread->call.type;
	bool has_all = true;

	for (unsigned i = 0; type->has_paths && i < type->argument_count; i++) {
		if (type->arguments[i].form != ARGUMENT_PATH || syscall_text(&thread->call, i))
			continue;

		const char *path =
			told_paths_find(&thread->paths, &thread->call, &type->arguments[i]);

		add_text(thread, i, path);
		has_all &= path != NULL;
	}
	return has_all;
}

static void end_call(struct syscall_tracker *tracker, struct followed_thread *thread,
		     enum syscall_phase phase, const struct sample *sample)
{
	if (unlikely(thread->paths.count)) {
		add_paths(thread);
		told_paths_clear(&thread->paths);
	}
	thread->is_in_call = false;
	tracker->take(tracker->context, phase, &thread->call, &thread->shown, sample);
}

static void abandon_call(struct syscall_tracker *tracker, struct followed_thread *thread)
{
	if (!thread->is_in_call)
		return;
	/* Paths that came after a loss may be a later call's. */
	if (thread->losses_at_entry != tracker->losses)
		told_paths_clear(&thread->paths);
	end_call(tracker, thread, SYSCALL_ABANDONED, NULL);
}

static void end_thread(struct syscall_tracker *tracker, s32 tid)
{
	struct followed_thread *thread = map_get(&tracker->threads, (u32)tid);

	if (!thread)
		return;
	abandon_call(tracker, thread);
	map_remove(&tracker->threads, (u32)tid);
	free_thread(tracker, thread);
}

static struct followed_thread *switch_thread(struct syscall_tracker *tracker, s32 pid, s32 tid)
{
	struct followed_thread *thread = map_get(&tracker->threads, (u32)tid);

	if (likely(thread && thread->shown.pid == pid))
		return tracker->latest = thread;
	end_thread(tracker, tid);
	thread = NEW(struct followed_thread);
	thread->shown = (struct calling_thread){ pid, tid, tracker->thread_count++ };
	thread->process = map_get(&tracker->processes, (u32)pid) ?: add_process(tracker, pid);
	thread->process->threads++;
	map_put(&tracker->threads, (u32)tid, thread);
	return tracker->latest = thread;
}

static inline struct followed_thread *thread_of(struct syscall_tracker *tracker, s32 pid, s32 tid)
{
	struct followed_thread *latest = tracker->latest;

	return latest && latest->shown.tid == tid && latest->shown.pid == pid
		       ? latest
		       : switch_thread(tracker, pid, tid);
}

const struct calling_thread *syscall_tracker_thread(struct syscall_tracker *tracker,
						    const struct sample *sample)
{
	return &thread_of(tracker, sample->pid, sample->tid)->shown;
}

const struct calling_thread *syscall_tracker_find(const struct syscall_tracker *tracker, s32 tid)
{
	const struct followed_thread *thread = map_get(&tracker->threads, (u32)tid);

	return thread ? &thread->shown : NULL;
}

const struct syscall *syscall_tracker_ongoing(struct syscall_tracker *tracker,
					      const struct calling_thread *thread)
{
	struct followed_thread *followed = map_get(&tracker->threads, (u32)thread->tid);

	return followed->is_in_call && followed->losses_at_entry == tracker->losses &&
			       (add_paths(followed) || !tracker->has_paths)
		       ? &followed->call
		       : NULL;
}

static ALWAYS_INLINE const struct syscall_type *
type_of(struct syscall_tracker *tracker, const struct followed_thread *thread, u32 number)
{
	const bool is_32_bit = thread->process->has_low && !thread->process->has_high;
	const struct syscall_type **recent =
		&tracker->recent_types[is_32_bit][number % RECENT_TYPES];

	if (unlikely(!*recent || (*recent)->number != number))
		*recent = syscall_type_of(&tracker->types, is_32_bit, number);
	return *recent;
}

static void read_registers(const struct syscall_tracker *tracker, struct bytes raw, u64 *registers)
{
	struct number_field field = tracker->first_register;
	const size_t size = SYSCALL_ARGUMENTS * sizeof(*registers);

	if (likely(field.type.size == sizeof(*registers) && field.big_endian == HOST_BIG_ENDIAN &&
		   field.offset + (u64)size <= raw.size)) {
		memcpy(registers, raw.data + field.offset, size);
		return;
	}
	for (unsigned i = 0; i < SYSCALL_ARGUMENTS; i++, field.offset += field.type.size)
		registers[i] = number_field_read(&field, raw);
}

static void follow_entry(struct syscall_tracker *tracker, struct followed_thread *thread,
			 const struct sample *sample)
{
	struct syscall *call = &thread->call;

	abandon_call(tracker, thread);
	call->type = type_of(tracker, thread,
			     (u32)number_field_read(&tracker->entry_number, sample->raw));
	read_registers(tracker, sample->raw, call->registers);
	call->result = 0;
	call->texts.size = thread->texts.size = 0;
	thread->shown.entry_time = sample->time;
	thread->shown.entry_cpu = sample->cpu;
	thread->losses_at_entry = tracker->losses;
	thread->is_in_call = true;
	thread->is_newborn = thread->has_executed = false;
	if (tracker->sees_descriptors) {
		struct descriptor_table *descriptors = descriptors_of(tracker, thread->process);

		for (unsigned i = 0; call->type->has_descriptors && i < call->type->argument_count;
		     i++) {
			const struct syscall_argument *argument = &call->type->arguments[i];

			if (argument->form == ARGUMENT_DESCRIPTOR ||
			    argument->form == ARGUMENT_FOLDER)
				add_text(thread, i,
					 descriptors_name(descriptors,
							  (s32)call->registers[argument->place]));
		}
		descriptors_follow_entry(descriptors, call);
	}
	tracker->take(tracker->context, SYSCALL_ENTERED, call, &thread->shown, sample);
}

static s64 result_of(const struct syscall_tracker *tracker, const struct syscall_type *type,
		     struct bytes raw)
{
	u64 result = number_field_read(&tracker->result, raw);

	return type->abi->register_size == 4 ? (s32)result : (s64)result;
}

static void follow_lone_exit(struct syscall_tracker *tracker, struct followed_thread *thread,
			     u32 number, const struct sample *sample)
{
	const struct syscall_type *type = type_of(tracker, thread, number);

	/* Some kernels report a new program's first return under no number, or under 0. */
	if (thread->has_executed && type->role != ROLE_EXECUTES)
		type = type_of(tracker, thread,
			       named_number_value(type->abi->numbers->calls, "execve"));

	struct syscall call = { type, .result = result_of(tracker, type, sample->raw) };

	told_paths_clear(&thread->paths);
	/* It may have put another file under a known number. */
	if (type->role == ROLE_DUPLICATES && call.result >= 0)
		descriptors_set(&thread->process->descriptors, (s32)call.result, NULL, false);
	if (type->number != UINT32_MAX)
		tracker->take(tracker->context,
			      thread->is_newborn && !call.result ? SYSCALL_INHERITED
								 : SYSCALL_CONTINUED,
			      &call, &thread->shown, sample);
}

static bool is_return_from_call(const struct syscall_tracker *tracker,
				const struct followed_thread *thread, u32 number)
{
	const struct syscall_type *type = thread->call.type;

	return thread->is_in_call && thread->losses_at_entry == tracker->losses &&
	       (number == type->number || type->role == ROLE_RESTORES ||
		(type->role == ROLE_EXECUTES && thread->has_executed));
}

static void follow_exit(struct syscall_tracker *tracker, struct followed_thread *thread,
			const struct sample *sample)
{
	u32 number = (u32)number_field_read(&tracker->exit_number, sample->raw);

	if (likely(is_return_from_call(tracker, thread, number))) {
		thread->call.result = result_of(tracker, thread->call.type, sample->raw);
		end_call(tracker, thread, SYSCALL_RETURNED, sample);
		if (tracker->sees_descriptors)
			descriptors_follow_return(&thread->process->descriptors, &thread->call);
	} else {
		abandon_call(tracker, thread);
		follow_lone_exit(tracker, thread, number, sample);
	}
	thread->is_newborn = thread->has_executed = false;
}

static void follow_fork(struct syscall_tracker *tracker, const struct task_fields *task)
{
	if (task->tid == task->parent_tid || task->pid < 0)
		return;
	end_thread(tracker, task->tid);

	const struct followed_thread *parent = map_get(&tracker->threads, (u32)task->parent_tid);

	if (task->pid != task->parent_pid) {
		struct calling_process *process = add_process(tracker, task->pid);

		if (parent) {
			process->has_low = parent->process->has_low;
			process->has_high = parent->process->has_high;
			descriptors_copy(&process->descriptors,
					 descriptors_of(tracker, parent->process));
		}
	}

	struct followed_thread *child = thread_of(tracker, task->pid, task->tid);

	child->is_newborn = true;
	child->shown.name = parent ? parent->shown.name : NULL;
}

static void follow_name(struct syscall_tracker *tracker, const struct comm_fields *comm)
{
	struct followed_thread *thread = thread_of(tracker, comm->pid, comm->tid);

	thread->shown.name = interner_string(&tracker->names, comm->name);
	if (!comm->is_exec)
		return;
	thread->has_executed = true;
	thread->process->has_low = thread->process->has_high = false;
	descriptors_follow_exec(&thread->process->descriptors);
}

static void follow_mapping(struct syscall_tracker *tracker, const struct mmap_fields *mapping)
{
	struct calling_process *process = map_get(&tracker->processes, (u32)mapping->pid);

	if (process)
		*(mapping->start > UINT32_MAX ? &process->has_high : &process->has_low) = true;
}

static void follow_other_record(struct syscall_tracker *tracker, const struct record *record,
				const struct event *event)
{
	struct mmap_fields mapping;
	struct comm_fields comm;
	struct task_fields task;

	switch (record->type) {
	case RECORD_FINISHED_INIT:
		tracker->losses += record_starts_gap(record);
		break;
	case RECORD_LOST:
	case RECORD_THROTTLE:
	case RECORD_UNTHROTTLE:
		tracker->losses++;
		break;
	case RECORD_MMAP:
	case RECORD_MMAP2:
		if (mmap_decode(record, event, &mapping))
			follow_mapping(tracker, &mapping);
		break;
	case RECORD_COMM:
		if (comm_decode(record, event, &comm))
			follow_name(tracker, &comm);
		break;
	case RECORD_FORK:
		/* Without a time it describes a task that was running before. */
		if (record->time && task_decode(record, event, &task))
			follow_fork(tracker, &task);
		break;
	case RECORD_EXIT:
		if (task_decode(record, event, &task))
			end_thread(tracker, task.tid);
		break;
	default:
		break;
	}
}

void syscall_tracker_follow(struct syscall_tracker *tracker, const struct sample *sample)
{
	if (sample->record.type != RECORD_SAMPLE) {
		follow_other_record(tracker, &sample->record, sample->event);
		return;
	}
	if (!syscall_tracker_reads(tracker, sample->event))
		return;

	struct followed_thread *thread = thread_of(tracker, sample->pid, sample->tid);

	if (sample->event == tracker->entry) {
		follow_entry(tracker, thread, sample);
	} else if (sample->event == tracker->exit) {
		follow_exit(tracker, thread, sample);
	} else {
		const struct path_source *source =
			&tracker->path_sources.items[sample->event->index];

		/* A call's own event can come before the raw one. The probe never does. */
		if (thread->is_in_call || source->number.type.size)
			told_paths_add(&thread->paths, source, sample->raw);
	}
}

static int compare_entries(const void *left_thread, const void *right_thread)
{
	const struct calling_thread *left = *(const struct calling_thread *const *)left_thread;
	const struct calling_thread *right = *(const struct calling_thread *const *)right_thread;

	return COMPARE(left->entry_time, right->entry_time) ?: COMPARE(left->index, right->index);
}

void syscall_tracker_finish(struct syscall_tracker *tracker)
{
	AUTO_FREE VEC(struct followed_thread *) threads = { 0 };

	map_for_each(slot, &tracker->threads)
		vec_push(&threads, slot->value);
	vec_sort(&threads, compare_entries);
	vec_for_each(thread, &threads)
		abandon_call(tracker, *thread);
}
