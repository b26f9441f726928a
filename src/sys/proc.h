/* Running processes, as /proc shows them. Any of them may be gone at any moment. */
#pragma once

#include "base/arena.h"
#include "sys/ids.h"

#define TASK_NAME_SIZE 16

struct task_status {
	s32 pid, parent_pid;
	s32 inner_pid, inner_tid; /* as the process itself sees them, in its namespace */
	u32 user;
	char name[TASK_NAME_SIZE];
};

struct proc_mapping {
	u64 start, end, file_offset, inode;
	u32 major, minor;
	u32 protection; /* PROT_* */
	bool is_shared;
	const char *path; /* "" if it has none */
};

typedef VEC(struct proc_mapping) proc_mapping_list;

/* A task that has exited is not gone until its parent has waited for it. */
bool task_is_gone(s32 tid);

/* These are false, with errno, if the task is gone or hidden. */
bool proc_processes(id_set *pids);
bool proc_threads(s32 pid, id_set *tids);
bool proc_status(s32 tid, struct task_status *status);
bool proc_mappings(s32 tid, struct arena *arena, proc_mapping_list *mappings);
bool proc_read_memory(s32 tid, u64 address, void *data, size_t size);
/* Whether that is its name, or that of the program or script that it runs. */
bool proc_has_name(s32 pid, const char *name);
/* False for a zombie, too. */
bool proc_is_alive(s32 tid);

/* A number, or a name in /etc/passwd. */
struct error *user_id_of(const char *user, u32 *id);
