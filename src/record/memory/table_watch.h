/*
 * Keeps a recorder's tables within the bound. They are of many kinds, and much of them is pages of
 * mapped files, so the process is measured as a whole. What can be found again is then let go.
 */
#pragma once

#include "record/memory/losses.h"
#include "record/record_processor.h"

/* Zeroed at the start. */
struct table_watch {
	u64 next_look;      /* by monotonic_now() */
	u64 after_shedding; /* the memory in use, the last time that tables were let go */
};

/* Call it between rounds, in a process that does nothing but record. */
void table_watch_look(struct table_watch *watch, struct record_processor *processor,
		      const struct recorder_room *room, struct losses *losses);
