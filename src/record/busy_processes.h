/*
 * Only unwinding tells which files a stack copy needs, and that takes time from the measured load.
 * So once the copies from a process outweigh its files that were not hit, those are all kept and
 * no more is asked. At worst this doubles what is stored.
 */
#pragma once

#include "record/mapped_files.h"
#include "tasks/address_space.h"

#define RECENT_PROCESSES 256

struct busy_process {
	s32 pid;
	bool is_kept_whole;
	u64 copied, next_weighing; /* in bytes */
};

/* Zeroed when empty. A process that is pushed out only starts its count again. */
struct busy_processes {
	struct busy_process recent[RECENT_PROCESSES];
	u64 most_mappings;
};

/* Counts a copy of `size` bytes. True if every file of the process has been marked as hit. */
bool busy_processes_add_copy(struct busy_processes *processes, s32 pid,
			     const struct address_space *space, size_t size,
			     struct mapped_files *files);
/* For a process that is new, or has mapped more code. */
void busy_processes_forget(struct busy_processes *processes, s32 pid);
