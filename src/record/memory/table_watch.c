#include "record/memory/table_watch.h"

#include "sys/clock.h"
#include "sys/free_memory.h"
#include "sys/memory.h"
#include "sys/proc.h"

/* Tables grow no faster than this, so there is no need to look while the bound is far away. */
#define FASTEST_GROWTH_PER_MILLISECOND (64 * KIB)
#define SHORTEST_INTERVAL_MILLISECONDS 20

/* Whether the rings count as resident depends on the kernel. */
static u64 memory_in_use(const struct recorder_room *room)
{
	struct own_memory own = own_memory();

	return MAX(own.resident, own.anonymous + (u64)room->ring_count * room->ring_size);
}

static void forget_ended_processes(struct map *processes)
{
	struct map running = { 0 };

	map_for_each(slot, processes)
		if (!task_is_gone((s32)slot->key))
			map_put(&running, slot->key, slot->value);
	map_free(processes);
	*processes = running;
}

static void shed_tables(struct record_processor *processor)
{
	record_processor_forget_rules(processor);
	tasks_compact(processor->tasks);
	forget_ended_processes(&processor->live_processes);
	return_free_memory();
}

void table_watch_look(struct table_watch *watch, struct record_processor *processor,
		      const struct recorder_room *room, struct losses *losses)
{
	const u64 total = room->budget.total, step = total / 16, nearly_all = total - step;
	u64 now = monotonic_now();

	if (now < watch->next_look)
		return;

	u64 used = memory_in_use(room);

	if (used > nearly_all) {
		mapped_files_release_pages(processor->files);
		return_free_memory();
		used = memory_in_use(room);
	}
	/* Tables that are in use come straight back, so shedding waits until there are new ones. */
	if (used > MAX(nearly_all, watch->after_shedding + step)) {
		shed_tables(processor);
		used = watch->after_shedding = memory_in_use(room);
		if (used > total)
			losses->memory_needed = MAX(losses->memory_needed, used);
	}

	u64 milliseconds = (total - MIN(total, used)) / FASTEST_GROWTH_PER_MILLISECOND;

	watch->next_look =
		now + MAX(milliseconds, SHORTEST_INTERVAL_MILLISECONDS) * NS_PER_MILLISECOND;
}
