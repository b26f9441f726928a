#include "record/memory/missed_mappings.h"

#include "sys/clock.h"

/* Losses can come in every round, and reading a process's mappings stalls it. */
#define SHORTEST_TIME_BETWEEN_LOOKS (100 * NS_PER_MILLISECOND)

void missed_mappings_note_gap(struct missed_mappings *missed)
{
	missed->may_be_any = missed->has_new_gap = true;
}

bool missed_mappings_are_due(struct missed_mappings *missed, s32 pid)
{
	u64 now = monotonic_now();

	if (missed->has_new_gap && now - missed->last_clearing >= SHORTEST_TIME_BETWEEN_LOOKS) {
		map_free(&missed->looked_up);
		missed->last_clearing = now;
		missed->has_new_gap = false;
	}
	if (map_get(&missed->looked_up, (u32)pid))
		return false;
	map_put(&missed->looked_up, (u32)pid, missed);
	return true;
}

void missed_mappings_free(struct missed_mappings *missed)
{
	map_free(&missed->looked_up);
}
