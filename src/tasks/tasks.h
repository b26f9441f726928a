/* Threads and address spaces over time, rebuilt from records in order. One thread at a time. */
#pragma once

#include "perfdata/recording.h"
#include "tasks/address_space.h"

/* One life of a tid. Lives as long as its table. */
struct task {
	s32 pid, tid;
	u32 index;              /* in order of appearance */
	const char *name;       /* its latest; ":TID" until `first_name` is set */
	const char *first_name; /* NULL while the recording has not named it */

	struct process *process;
	bool has_exited, exited_long_ago;
};

struct tasks;

struct tasks *tasks_new(struct dsos *dsos);
void tasks_free(struct tasks *tasks);

/* Lets a layer that reads files say which file a mapping of user code really shows. */
typedef void mapping_editor(void *context, struct mmap_fields *mmap);
void tasks_edit_mappings(struct tasks *tasks, mapping_editor *edit, void *context);

/* Applies an mmap, comm, fork, exit, ksymbol, cgroup or build-id record. False if malformed. */
bool tasks_apply(struct tasks *tasks, const struct record *record, const struct event *event);

/* "unknown" unless a record has named it. Any thread may ask. */
const char *tasks_cgroup_path(struct tasks *tasks, u64 id);

/* For the build ids that a recording lists apart from its records. */
void tasks_add_build_id(struct tasks *tasks, const struct build_id_entry *entry);

/* The time of its process's fork or last exec; 0 if neither was seen. */
u64 task_process_born(const struct task *task);

/* For the functions that a jitdump places in a process. */
void tasks_add_jitted(struct tasks *tasks, s32 pid, const struct mapping *mapping);
void tasks_remove_jitted(struct tasks *tasks, s32 pid, u64 start, u64 last);

/* Frees the tasks that have ended, but for the last few. The others and their names move. */
void tasks_compact(struct tasks *tasks);

/* NULL where tasks_find() would make a task or change one. */
struct task *tasks_find_known(const struct tasks *tasks, s32 pid, s32 tid);
/* Makes the task if it is new. */
struct task *tasks_find(struct tasks *tasks, s32 pid, s32 tid);

/* The present address spaces. `mode` is that of the sample which asks. */
const struct address_space *tasks_user_space(struct tasks *tasks, struct task *task,
					     enum cpu_mode mode);
const struct address_space *tasks_kernel_space(struct tasks *tasks);
/* The DSO of the kernel's image; NULL until it is mapped. */
struct dso *tasks_kernel(const struct tasks *tasks);

/*
 * Other threads may read an address space long after it was replaced. So time is cut into epochs,
 * from 0: a space stays valid until every epoch in which it was given out has been released.
 */
void tasks_next_epoch(struct tasks *tasks);
void tasks_release_epochs(struct tasks *tasks, u64 count);
/* Whether that would free at least so many address spaces, which must not be 0. */
bool tasks_would_release(const struct tasks *tasks, u64 count, size_t spaces);
