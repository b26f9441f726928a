#include "views/tasks/task_tree.h"

/* A chain of forks can be as long as the recording, and must not widen the lines without limit. */
#define DEEPEST_INDENT 128
#define MAPPING_INDENT 32
#define PROTECTION_READ 1
#define PROTECTION_WRITE 2
#define MAPPING_SHARED 1

/* A child shares the list that its parent had when it forked. */
struct listed_mapping {
	struct mmap_fields fields;
	const struct listed_mapping *earlier;
	u64 number;
};

struct listed_task {
	s32 pid, tid, parent_tid;
	const char *name;                      /* or NULL */
	const struct listed_mapping *mappings; /* in a process's first thread; the newest first */
	struct listed_task *parent, *first_child, *last_child, *next;
};

struct task_tree {
	struct listed_task root;
	struct map by_tid; /* the latest life of each */
	struct arena arena;
	u64 mapping_count;
	bool with_mappings;
};

static struct listed_task *add_task(struct task_tree *tree, s32 pid, s32 tid,
				    struct listed_task *parent)
{
	struct listed_task *task = ARENA_NEW(&tree->arena, struct listed_task);

	*task = (struct listed_task){ pid, tid, parent->tid, parent->name, .parent = parent };
	*(parent->last_child ? &parent->last_child->next : &parent->first_child) = task;
	parent->last_child = task;
	map_put(&tree->by_tid, (u32)tid, task);
	return task;
}

static struct listed_task *find_task(struct task_tree *tree, s32 pid, s32 tid)
{
	return map_get(&tree->by_tid, (u32)tid) ?: add_task(tree, pid, tid, &tree->root);
}

static void take_fork(struct task_tree *tree, const struct task_fields *fork)
{
	const struct listed_task *process = map_get(&tree->by_tid, (u32)fork->parent_pid);
	struct listed_task *parent = map_get(&tree->by_tid, (u32)fork->parent_tid);
	struct listed_task *task = add_task(tree, fork->pid, fork->tid, parent ?: &tree->root);

	task->parent_tid = fork->parent_tid;
	/* A fork without a time was made up from /proc, and all its mappings follow. */
	if (process && fork->pid != fork->parent_pid && fork->time)
		task->mappings = process->mappings;
}

static void take_comm(struct task_tree *tree, const struct comm_fields *comm)
{
	struct listed_task *task = find_task(tree, comm->pid, comm->tid);

	task->name = arena_strdup(&tree->arena, comm->name);
	if (comm->is_exec)
		task->mappings = NULL;
}

static void take_mapping(struct task_tree *tree, const struct mmap_fields *mmap)
{
	struct listed_task *process = find_task(tree, mmap->pid, mmap->pid);

	if (!tree->with_mappings)
		return;

	struct listed_mapping *mapping = ARENA_NEW(&tree->arena, struct listed_mapping);

	*mapping = (struct listed_mapping){ *mmap, process->mappings, tree->mapping_count++ };
	mapping->fields.path = arena_strdup(&tree->arena, mmap->path);
	process->mappings = mapping;
}

static struct error *take_batch(void *context, struct batch *batch)
{
	struct task_tree *tree = context;
	struct task_fields fork;
	struct comm_fields comm;
	struct mmap_fields mmap;

	array_for_each(sample, batch->samples, batch->count) {
		const struct record *record = &sample->record;

		if (record->type == RECORD_SAMPLE && sample->tid >= 0)
			find_task(tree, sample->pid, sample->tid);
		else if (record->type == RECORD_FORK && task_decode(record, sample->event, &fork))
			take_fork(tree, &fork);
		else if (record->type == RECORD_COMM && comm_decode(record, sample->event, &comm))
			take_comm(tree, &comm);
		else if ((record->type == RECORD_MMAP || record->type == RECORD_MMAP2) &&
			 mmap_decode(record, sample->event, &mmap) && mmap.pid > 0)
			take_mapping(tree, &mmap);
	}
	return NULL;
}

static int compare_mappings(const void *left, const void *right)
{
	const struct listed_mapping *a = left, *b = right;

	return COMPARE(a->fields.start, b->fields.start) ?: COMPARE(a->number, b->number);
}

static void print_mapping(const struct mmap_fields *mmap, size_t indent, struct buffer *out)
{
	buffer_repeat(out, ' ', MAPPING_INDENT + indent);
	buffer_printf(out, "%08" PRIx64 "-%08" PRIx64 " %c%c%c%c %08" PRIx64 " ", mmap->start,
		      mmap->start + mmap->size, mmap->protection & PROTECTION_READ ? 'r' : '-',
		      mmap->protection & PROTECTION_WRITE ? 'w' : '-', mmap->executable ? 'x' : '-',
		      mmap->flags & MAPPING_SHARED ? 's' : 'p', mmap->file_offset);
	if (mmap->build_id.size)
		buffer_string(out, build_id_format(&mmap->build_id).hex);
	else
		buffer_unsigned(out, mmap->inode, 0);
	buffer_char(out, ' ');
	buffer_name(out, mmap->path, 0);
	buffer_char(out, '\n');
}

static void print_task(const struct listed_task *task, size_t indent, struct buffer *out)
{
	AUTO_FREE VEC(struct listed_mapping) mappings = { 0 };

	buffer_printf(out, "  %8d %8d %8d |", task->pid, task->tid, task->parent_tid);
	buffer_repeat(out, ' ', indent);
	if (task->name || !task->tid)
		buffer_name(out, task->name ?: "swapper", 0);
	else
		buffer_printf(out, ":%d", task->tid);
	buffer_char(out, '\n');
	for (const struct listed_mapping *each = task->mappings; each; each = each->earlier)
		vec_push(&mappings, *each);
	vec_sort(&mappings, compare_mappings);
	vec_for_each(mapping, &mappings)
		print_mapping(&mapping->fields, indent, out);
}

/* In the order of printing; NULL after the last. */
static const struct listed_task *next_task(const struct listed_task *task, size_t *depth)
{
	if (task->first_child) {
		++*depth;
		return task->first_child;
	}
	for (; task->parent && !task->next; --*depth)
		task = task->parent;
	return task->next;
}

static void task_tree_free(struct task_tree *tree)
{
	map_free(&tree->by_tid);
	arena_free(&tree->arena);
}

struct error *task_tree_print(struct profile *profile, bool with_mappings, text_writer *write)
{
	CLEANUP(task_tree_free)
	struct task_tree tree = { .root.tid = -1, .with_mappings = with_mappings };
	CLEANUP(buffer_free) struct buffer text = { 0 };
	size_t depth = 0;

	TRY(profile_run(profile, &(struct pass){ .needs = NEED_RECORDS | NEED_UNFILTERED,
						 .work = take_batch,
						 .sequential = true,
						 .context = &tree }));
	buffer_printf(&text, "# %8s %8s %8s  comm\n", "pid", "tid", "ppid");
	for (const struct listed_task *task = &tree.root; (task = next_task(task, &depth));) {
		if (filter_shows_thread(profile->filter, task->pid, task->tid, task->name ?: ""))
			print_task(task, MIN(depth, DEEPEST_INDENT), &text);
		if (text.size >= MIB)
			TRY(write(&text));
	}
	return write(&text);
}
