#include "record/carry_over.h"

#include <linux/perf_event.h>

#include "base/sort.h"
#include "record/synthesis.h"
#include "sys/clock.h"
#include "sys/proc.h"

/* A thread is still sampled after the record of its exit. */
#define LONGEST_SILENCE_AFTER_EXIT (100 * NS_PER_MILLISECOND)
#define MMAP_TASK_AT RECORD_HEADER_SIZE
#define MMAP_RANGE_AT (MMAP_TASK_AT + 2 * sizeof(u32))

struct kept_record {
	struct buffer bytes; /* empty if there is none */
	size_t time_at;
};

struct carried_thread {
	s32 pid, tid, parent_pid;
	bool has_exited;
	u64 last_seen;
	u64 found_gone_at; /* 0 if it was not */
	struct kept_record leaving_sample, last_switch;
};

struct carry_over {
	struct tasks *tasks;
	bool carries_waits;
	struct map threads; /* by tid */
	/* A record that mapped each DSO, for its name and identity; see model_of(). */
	VEC(struct kept_record) models;
};

struct carry_over *carry_over_new(struct tasks *tasks, bool carries_waits)
{
	struct carry_over *carry = NEW(struct carry_over);

	carry->tasks = tasks;
	carry->carries_waits = carries_waits;
	return carry;
}

static void forget_wait(struct carried_thread *thread)
{
	buffer_free(&thread->leaving_sample.bytes);
	buffer_free(&thread->last_switch.bytes);
}

static void free_thread(struct carried_thread *thread)
{
	forget_wait(thread);
	free(thread);
}

static void forget_models(struct carry_over *carry)
{
	vec_for_each(model, &carry->models)
		buffer_free(&model->bytes);
	vec_free(&carry->models);
}

void carry_over_move(struct carry_over *carry, struct tasks *tasks, u64 now)
{
	carry->tasks = tasks;
	forget_models(carry);
	/* The record of an exit may have been lost. */
	map_for_each(slot, &carry->threads) {
		struct carried_thread *thread = slot->value;

		if (!thread->has_exited && !thread->found_gone_at && task_is_gone(thread->tid))
			thread->found_gone_at = now;
	}
}

void carry_over_free(struct carry_over *carry)
{
	if (!carry)
		return;
	map_for_each(slot, &carry->threads)
		free_thread(slot->value);
	map_free(&carry->threads);
	forget_models(carry);
	free(carry);
}

static void keep(struct kept_record *kept, const struct record *record, const struct event *event)
{
	kept->bytes.size = 0;
	buffer_add(&kept->bytes, record->bytes, record->size);
	kept->time_at = record->type == RECORD_SAMPLE ? event->layout.sample_time
						      : record->size - event->layout.trailer_time;
}

/* Gives the copy, which lasts until more is appended. */
static u8 *append_at_time(struct encoder *out, const struct kept_record *kept, u64 time)
{
	size_t start = out->out.size;

	buffer_add(&out->out, kept->bytes.data, kept->bytes.size);

	u8 *copy = (u8 *)out->out.data + start;

	if (kept->time_at && kept->time_at < kept->bytes.size)
		store_u64(copy + kept->time_at, time, HOST_BIG_ENDIAN);
	return copy;
}

static struct kept_record *model_of(struct carry_over *carry, const struct mapping *mapping)
{
	return vec_slot(&carry->models, 2 * (size_t)mapping->dso->id + mapping->executable);
}

static const struct address_space *space_of(struct carry_over *carry, s32 pid, s32 tid)
{
	return tasks_user_space(carry->tasks, tasks_find(carry->tasks, pid, tid), CPU_MODE_UNKNOWN);
}

static struct carried_thread *meet_thread(struct carry_over *carry, s32 pid, s32 tid)
{
	struct carried_thread *thread = map_get(&carry->threads, (u32)tid);

	if (!thread)
		map_put(&carry->threads, (u32)tid, thread = NEW(struct carried_thread));
	thread->pid = pid;
	thread->tid = tid;
	return thread;
}

static void take_mapping(struct carry_over *carry, const struct record *record,
			 const struct event *event)
{
	struct mmap_fields mmap;

	if (!mmap_decode(record, event, &mmap))
		return;

	const struct mapping *mapping =
		mapping_tree_find(space_of(carry, mmap.pid, mmap.tid)->mappings, mmap.start);

	meet_thread(carry, mmap.pid, mmap.tid);
	if (mapping && !model_of(carry, mapping)->bytes.size)
		keep(model_of(carry, mapping), record, event);
}

static void take_fork_or_exit(struct carry_over *carry, const struct record *record,
			      const struct event *event)
{
	struct task_fields task;

	if (!task_decode(record, event, &task))
		return;

	struct carried_thread *thread = meet_thread(carry, task.pid, task.tid);

	forget_wait(thread);
	thread->has_exited = record->type == RECORD_EXIT;
	thread->found_gone_at = 0;
	thread->last_seen = record->time;
	if (!thread->has_exited)
		thread->parent_pid = task.parent_pid;
}

static void take_sample(struct carry_over *carry, const struct record *record,
			const struct event *event)
{
	u32 tid = load_u32(record->bytes + event->layout.sample_tid + sizeof(u32), HOST_BIG_ENDIAN);
	struct carried_thread *thread =
		event->layout.sample_tid ? map_get(&carry->threads, tid) : NULL;

	if (!thread)
		return;
	thread->last_seen = record->time;
	if (carry->carries_waits && event->attr.type == EVENT_SOFTWARE &&
	    event->attr.config == PERF_COUNT_SW_CONTEXT_SWITCHES)
		keep(&thread->leaving_sample, record, event);
}

static void take_switch(struct carry_over *carry, const struct record *record,
			const struct event *event)
{
	struct carried_thread *thread =
		map_get(&carry->threads, (u32)record_trailer(record, event).tid);
	struct switch_fields change;

	if (!thread || !switch_decode(record, event, &change))
		return;
	keep(&thread->last_switch, record, event);
	if (!change.is_out)
		thread->leaving_sample.bytes.size = 0;
}

void carry_over_take(struct carry_over *carry, const struct record *record,
		     const struct event *event)
{
	struct comm_fields comm;

	switch (record->type) {
	case RECORD_SAMPLE:
		take_sample(carry, record, event);
		break;
	case RECORD_MMAP:
	case RECORD_MMAP2:
		take_mapping(carry, record, event);
		break;
	case RECORD_FORK:
	case RECORD_EXIT:
		take_fork_or_exit(carry, record, event);
		break;
	case RECORD_COMM:
		/* A thread that calls exec takes over the tid of its leader, which has exited. */
		if (comm_decode(record, event, &comm))
			meet_thread(carry, comm.pid, comm.tid)->has_exited = false;
		break;
	case RECORD_SWITCH:
	case RECORD_SWITCH_CPU_WIDE:
		if (carry->carries_waits)
			take_switch(carry, record, event);
		break;
	case RECORD_LOST:
		/* Any of them may have come back unseen. */
		map_for_each(slot, &carry->threads)
			forget_wait(slot->value);
		break;
	default:
		break;
	}
}

struct process_writer {
	struct carry_over *carry;
	const struct carried_thread *thread;
	struct encoder *out;
};

static void write_mapping(void *context, const struct mapping *mapping)
{
	const struct process_writer *writer = context;
	const struct kept_record *model = model_of(writer->carry, mapping);
	const u64 range[] = { mapping->start, mapping->last - mapping->start + 1, mapping->offset };
	const s32 task[] = { writer->thread->pid, writer->thread->tid };

	if (!model->bytes.size)
		return;

	u8 *record = append_at_time(writer->out, model, 0);

	memcpy(record + MMAP_TASK_AT, task, sizeof(task));
	memcpy(record + MMAP_RANGE_AT, range, sizeof(range));
}

static void write_thread(struct carry_over *carry, const struct carried_thread *thread,
			 bool is_first_of_process, const struct event *event, struct encoder *out)
{
	const struct task *task = tasks_find(carry->tasks, thread->pid, thread->tid);
	const struct address_space *space = space_of(carry, thread->pid, thread->tid);
	struct process_writer writer = { carry, thread, out };
	bool is_in_exec = is_first_of_process && space->before_exec;

	synthesize_fork(out, event, thread->pid, thread->tid, thread->parent_pid);
	if (is_in_exec)
		mapping_tree_visit(space->before_exec, write_mapping, &writer);
	if (task->first_name)
		synthesize_name(out, event, thread->pid, thread->tid, task->name,
				is_in_exec ? MISC_COMM_EXEC : 0);
	if (is_first_of_process)
		mapping_tree_visit(space->mappings, write_mapping, &writer);
}

struct listed_thread {
	u64 order;
	struct carried_thread *thread;
};

void carry_over_write(struct carry_over *carry, const struct event *event, u64 time,
		      struct encoder *out, struct encoder *waits)
{
	AUTO_FREE VEC(struct listed_thread) listed = { 0 };
	s32 last_pid = -1;

	/* By process, and its leader first, whose fork record starts the process afresh. */
	map_for_each(slot, &carry->threads) {
		struct carried_thread *thread = slot->value;
		u32 rank = thread->tid == thread->pid ? 0 : (u32)thread->tid;

		vec_push(&listed, (struct listed_thread){ (u64)thread->pid << 32 | rank, thread });
	}
	vec_sort_by_key(&listed);
	vec_for_each(each, &listed) {
		struct carried_thread *thread = each->thread;
		u64 end = thread->has_exited ? thread->last_seen : thread->found_gone_at;

		if (end && end + LONGEST_SILENCE_AFTER_EXIT < time) {
			free_thread(map_remove(&carry->threads, (u32)thread->tid));
			continue;
		}
		write_thread(carry, thread, thread->pid != last_pid, event, out);
		last_pid = thread->pid;
		if (thread->has_exited || !thread->last_switch.bytes.size)
			continue;
		if (thread->leaving_sample.bytes.size)
			append_at_time(waits, &thread->leaving_sample, time);
		append_at_time(waits, &thread->last_switch, time);
	}
}
