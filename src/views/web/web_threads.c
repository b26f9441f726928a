#include "views/web/web_threads.h"

#include "tasks/tasks.h"

/* Consecutive threads of the set, which are one thread under each of its names. */
struct thread_row {
	size_t first, end, latest;
};

typedef VEC(struct thread_row) thread_row_list;

static thread_row_list list_rows(const struct stack_set *set, u32 *row_of)
{
	const struct named_thread *threads = set->threads.items;
	thread_row_list rows = { 0 };

	for (size_t i = 0; i < set->threads.count; i++) {
		if (!i || threads[i].pid != threads[i - 1].pid ||
		    threads[i].tid != threads[i - 1].tid)
			vec_push(&rows, (struct thread_row){ .first = i });
		vec_last(&rows).end = i + 1;
		row_of[i] = (u32)rows.count - 1;
	}
	vec_for_each(sample, &set->samples) {
		u32 thread = set->stacks.items[sample->stack].thread;

		rows.items[row_of[thread]].latest = thread;
	}
	return rows;
}

/* The name of the main thread of the process whose rows start at `first`. It may have no samples.
 */
static const char *program_of(const struct stack_set *set, const thread_row_list *rows,
			      size_t first)
{
	const struct named_thread *threads = set->threads.items;
	s32 pid = threads[rows->items[first].latest].pid;

	for (size_t i = first; i < rows->count && threads[rows->items[i].latest].pid == pid; i++)
		if (threads[rows->items[i].latest].tid == pid)
			return threads[rows->items[i].latest].name;

	const struct task *leader = tasks_find(set->profile->tasks, pid, pid);

	return leader->first_name ? leader->name : threads[rows->items[first].latest].name;
}

u32 *web_threads_add(struct json_writer *json, const struct stack_set *set)
{
	const struct named_thread *threads = set->threads.items;
	u32 *row_of = xcalloc(set->threads.count, sizeof(*row_of));
	AUTO_FREE thread_row_list rows = list_rows(set, row_of);
	const char *program = NULL;

	json_open(json, "threads", '[');
	for (size_t i = 0; i < rows.count; i++) {
		const struct thread_row *row = &rows.items[i];
		const struct named_thread *thread = &threads[row->latest];

		if (!i || thread->pid != threads[row->first - 1].pid)
			program = program_of(set, &rows, i);
		json_open(json, NULL, '{');
		json_text(json, "name", thread->name);
		json_text(json, "program", program);
		json_signed(json, "pid", thread->pid);
		json_signed(json, "tid", thread->tid);
		json_open(json, "otherNames", '[');
		for (size_t other = row->first; other < row->end; other++)
			if (other != row->latest)
				json_text(json, NULL, threads[other].name);
		json_close(json, ']');
		json_close(json, '}');
	}
	json_close(json, ']');
	return row_of;
}
