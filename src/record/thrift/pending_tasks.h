/* The tasks whose samples must wait for their order, because a record that changes them waits. */
#pragma once

#include "base/cursor.h"
#include "perfdata/abi.h"

#define PENDING_SLOTS 2048

/* Zeroed when empty. Ids share slots, so some other tasks wait too. */
struct pending_tasks {
	bool has_any;
	u8 processes[PENDING_SLOTS / 8], threads[PENDING_SLOTS / 8];
};

static inline void pending_mark(u8 *slots, u32 id)
{
	slots[id % PENDING_SLOTS / 8] |= BIT(id % 8);
}

static inline bool pending_is_marked(const u8 *slots, u32 id)
{
	return slots[id % PENDING_SLOTS / 8] & BIT(id % 8);
}

/* Takes any record of this machine's kernel. */
void pending_tasks_note(struct pending_tasks *pending, const u8 *record);

static inline bool pending_tasks_have(const struct pending_tasks *pending, u32 pid, u32 tid)
{
	return pending_is_marked(pending->processes, pid) ||
	       pending_is_marked(pending->threads, tid);
}
