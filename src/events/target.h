/* What is measured: a command, processes, threads, a user's processes or whole CPUs. */
#pragma once

#include "sys/ids.h"

/* The options' texts; NULL where not given. */
struct target_options {
	const char *pids, *tids, *user; /* -p -t -u */
	const char *cpus;               /* -C */
	bool all_cpus;                  /* -a */
	bool all_threads;               /* in place of the CPUs */
};

enum target_kind {
	TARGET_COMMAND,
	TARGET_PROCESSES,
	TARGET_THREADS,
	TARGET_USER,
	TARGET_CPUS,
};

#define EVERY_USER UINT32_MAX

struct target {
	enum target_kind kind;
	id_set tasks; /* the command, the processes or the threads */
	u32 user;
	id_set cpus;            /* those that -C names, or else all that are online */
	id_set online, offline; /* when it was resolved */
	bool cpus_chosen;       /* by -C */
};

/*
 * `command_pid` is that of the prepared workload, or 0. It is the target if the options name none;
 * without it, all CPUs are. -C with -p, -t or -u limits those tasks to the CPUs.
 */
struct error *target_resolve(const struct target_options *options, s32 command_pid,
			     struct target *target);
void target_free(struct target *target);

/* Whether it is tasks that were running before. */
static inline bool target_is_attached(const struct target *target)
{
	return target->kind != TARGET_COMMAND && target->kind != TARGET_CPUS;
}

/* Adds the threads that it has now. None for TARGET_CPUS. */
void target_threads(const struct target *target, id_set *tids);
/* Whether all the processes or threads that were named have ended. Never for a user or CPUs. */
bool target_has_ended(const struct target *target);
