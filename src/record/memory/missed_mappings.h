/*
 * Which processes to look up in /proc because records of their mappings may never have come: the
 * kernel lost them, or they were made on a CPU that had no events yet.
 */
#pragma once

#include "base/map.h"

/* Zeroed while nothing was missed. */
struct missed_mappings {
	bool may_be_any, has_new_gap;
	struct map looked_up; /* by pid, since the last gap */
	u64 last_clearing;
};

void missed_mappings_note_gap(struct missed_mappings *missed);
/* For a process with a sample outside its known mappings. True once after each gap. */
bool missed_mappings_are_due(struct missed_mappings *missed, s32 pid);
void missed_mappings_free(struct missed_mappings *missed);
