/* What a recording is missing, and what would help on this machine. */
#pragma once

#include "base/warnings.h"
#include "record/memory/memory_budget.h"
#include "record/memory/pressure.h"

struct losses {
	u64 in_kernel;
	bool rings_lacked_room; /* not the only reason for which a kernel counts samples as lost */
	struct pressure_counts pressure;
	u64 throttles;
	u64 memory_needed; /* if the tables could not be kept within the bound; else 0 */
};

/* The memory that a recorder was set up with. */
struct recorder_room {
	size_t ring_size, ring_count;
	bool ring_was_limited; /* by the memory that this user may lock */
	bool copies_stacks;
	struct memory_budget budget;
};

void losses_add(struct losses *sum, const struct losses *more);
/* Adds a line for each kind of loss that there was. */
void losses_tell(const struct losses *losses, u64 samples_kept, const struct recorder_room *room,
		 struct warnings *warnings);
