#include "record/samples/busy_processes.h"

#define FIRST_WEIGHING (256 * KIB)
/* Weighing visits every mapping, so it waits until the samples have cost more than that. */
#define SAMPLED_PER_MAPPING KIB

struct weighing {
	struct mapped_files *files;
	u64 size_not_hit, mappings;
	bool has_generated_code;
};

static void weigh(void *context, const struct mapping *mapping)
{
	struct weighing *weighing = context;

	weighing->mappings++;
	if (!mapping->executable)
		return;
	weighing->size_not_hit += mapped_files_size_not_hit(weighing->files, mapping->dso);
	weighing->has_generated_code |=
		mapping->dso->kind == DSO_JIT || has_only_a_map(mapping->dso);
}

static void hit(void *files, const struct mapping *mapping)
{
	if (mapping->executable)
		mapped_files_hit(files, mapping->dso);
}

static struct busy_process *slot_of(struct busy_processes *processes, s32 pid)
{
	return &processes->recent[(u32)pid % RECENT_PROCESSES];
}

struct busy_process *busy_processes_find(struct busy_processes *processes, s32 pid)
{
	struct busy_process *busy = slot_of(processes, pid);

	if (busy->pid != pid)
		*busy = (struct busy_process){ pid };
	return busy;
}

static bool is_due(const struct busy_processes *processes, const struct busy_process *busy)
{
	u64 least = MAX(FIRST_WEIGHING, processes->most_mappings * SAMPLED_PER_MAPPING);

	return !busy->is_kept_whole && busy->sampled >= MAX(least, busy->next_weighing);
}

bool busy_processes_weigh(struct busy_processes *processes, struct busy_process *busy,
			  const struct address_space *space, struct mapped_files *files)
{
	struct weighing weighing = { files };

	if (!is_due(processes, busy))
		return busy->is_kept_whole;
	mapping_tree_visit(space->mappings, weigh, &weighing);
	processes->most_mappings = MAX(processes->most_mappings, weighing.mappings);
	busy->next_weighing = 2 * busy->sampled;
	/* The map file of generated code is looked for whenever a stack leads through that code. */
	busy->is_kept_whole = weighing.size_not_hit <= busy->sampled &&
			      !weighing.has_generated_code && !space->before_exec;
	if (busy->is_kept_whole)
		mapping_tree_visit(space->mappings, hit, files);
	return busy->is_kept_whole;
}

void busy_processes_weigh_all(struct busy_processes *processes, struct tasks *tasks,
			      struct mapped_files *files)
{
	if (processes->sampled_unweighed < FIRST_WEIGHING)
		return;
	processes->sampled_unweighed = 0;
	array_for_each(busy, processes->recent, RECENT_PROCESSES)
		if (is_due(processes, busy))
			busy_processes_weigh(
				processes, busy,
				tasks_user_space(tasks, tasks_find(tasks, busy->pid, busy->pid),
						 CPU_MODE_UNKNOWN),
				files);
}

void busy_processes_forget(struct busy_processes *processes, s32 pid)
{
	if (slot_of(processes, pid)->pid == pid)
		*slot_of(processes, pid) = (struct busy_process){ 0 };
}
