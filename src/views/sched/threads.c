#include "views/sched/threads.h"

#include "base/text.h"

struct sched_thread *sched_threads_add(struct sched_threads *threads, s32 tid)
{
	struct sched_thread *thread = ARENA_NEW(&threads->arena, struct sched_thread);

	*thread = (struct sched_thread){ .index = (u32)threads->all.count,
					 .pid = -1,
					 .tid = tid,
					 .parent = -1,
					 .state = THREAD_UNKNOWN };
	vec_push(&threads->all, thread);
	threads->recent[(u32)tid % RECENT_THREADS] = NULL;
	if (tid)
		map_put(&threads->by_tid, (u32)tid, thread);
	else
		thread->label = thread->name = interner_string(&threads->names, "swapper");
	return thread;
}

void sched_threads_rename(struct sched_threads *threads, struct sched_thread *thread,
			  struct bytes name)
{
	u32 id = interner_add(&threads->names, name.size ? name.data : (const u8 *)"", name.size);

	thread->name = (const char *)threads->names.keys.items[id].data;
	thread->label = NULL;
}

static void apply_fork(struct sched_threads *threads, const struct task_fields *fork)
{
	const struct sched_thread *parent = map_get(&threads->by_tid, (u32)fork->parent_tid);
	struct sched_thread *child = sched_threads_add(threads, fork->tid);

	child->pid = fork->pid;
	child->parent = fork->parent_tid;
	child->name = parent ? parent->name : NULL;
}

void sched_threads_apply(struct sched_threads *threads, const struct sample *record)
{
	struct task_fields fork;
	struct comm_fields comm;

	if (record->record.type == RECORD_FORK) {
		if (task_decode(&record->record, record->event, &fork) && fork.tid)
			apply_fork(threads, &fork);
	} else if (comm_decode(&record->record, record->event, &comm) && comm.tid) {
		struct sched_thread *thread = sched_threads_find(threads, comm.tid);

		thread->pid = comm.pid;
		sched_threads_rename(threads, thread, bytes_of(comm.name));
	}
}

const char *sched_thread_label(struct sched_threads *threads, struct sched_thread *thread)
{
	if (likely(thread->label))
		return thread->label;

	CLEANUP(buffer_free) struct buffer text = { 0 };

	buffer_name(&text, sched_thread_name(thread), 0);
	buffer_printf(&text, "[%d", thread->tid);
	if (thread->pid != thread->tid && thread->pid != -1)
		buffer_printf(&text, "/%d", thread->pid);
	buffer_char(&text, ']');
	thread->label = interner_string(&threads->names, buffer_text(&text));
	return thread->label;
}

void sched_threads_free(struct sched_threads *threads)
{
	vec_free(&threads->all);
	map_free(&threads->by_tid);
	interner_free(&threads->names);
	arena_free(&threads->arena);
}
