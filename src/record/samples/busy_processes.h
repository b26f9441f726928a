/*
 * Only unwinding tells which files a stack copy needs, and only a look at each address which files
 * a chain does. That takes time from the measured load. So once the samples of a process outweigh
 * what its other files would add, those are all kept and no more is asked. At worst this doubles
 * what is stored.
 */
#pragma once

#include "record/mapped_files.h"
#include "tasks/tasks.h"

#define RECENT_PROCESSES 256

struct busy_process {
	s32 pid;
	bool is_kept_whole;
	u64 sampled, next_weighing; /* in bytes */
};

/* Zeroed when empty. A process that is pushed out only starts its count again. */
struct busy_processes {
	struct busy_process recent[RECENT_PROCESSES];
	u64 most_mappings;
	u64 sampled_unweighed; /* by those who add to a process themselves */
};

struct busy_process *busy_processes_find(struct busy_processes *processes, s32 pid);
/* If enough has been sampled. True if every file of the process has been marked as hit. */
bool busy_processes_weigh(struct busy_processes *processes, struct busy_process *busy,
			  const struct address_space *space, struct mapped_files *files);
/* The same for all, once `sampled_unweighed` is worth it. */
void busy_processes_weigh_all(struct busy_processes *processes, struct tasks *tasks,
			      struct mapped_files *files);
/* For a process that is new, or has mapped more code. */
void busy_processes_forget(struct busy_processes *processes, s32 pid);
