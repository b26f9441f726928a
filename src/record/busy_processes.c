#include "record/busy_processes.h"

#define FIRST_WEIGHING (512 * KIB)
/* Weighing visits every mapping, so it waits until the copies have cost more than that. */
#define COPIED_PER_MAPPING KIB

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
	weighing->has_generated_code |= mapping->dso->kind == DSO_JIT;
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

bool busy_processes_add_copy(struct busy_processes *processes, s32 pid,
			     const struct address_space *space, size_t size,
			     struct mapped_files *files)
{
	struct busy_process *busy = slot_of(processes, pid);
	u64 least = MAX(FIRST_WEIGHING, processes->most_mappings * COPIED_PER_MAPPING);
	struct weighing weighing = { files };

	if (busy->pid != pid)
		*busy = (struct busy_process){ pid };
	busy->copied += size;
	if (busy->is_kept_whole || busy->copied < MAX(least, busy->next_weighing))
		return busy->is_kept_whole;

	mapping_tree_visit(space->mappings, weigh, &weighing);
	processes->most_mappings = MAX(processes->most_mappings, weighing.mappings);
	busy->next_weighing = 2 * busy->copied;
	/* The map file of generated code is looked for whenever a stack leads through that code. */
	busy->is_kept_whole = weighing.size_not_hit <= busy->copied &&
			      !weighing.has_generated_code && !space->before_exec;
	if (busy->is_kept_whole)
		mapping_tree_visit(space->mappings, hit, files);
	return busy->is_kept_whole;
}

void busy_processes_forget(struct busy_processes *processes, s32 pid)
{
	if (slot_of(processes, pid)->pid == pid)
		*slot_of(processes, pid) = (struct busy_process){ 0 };
}
