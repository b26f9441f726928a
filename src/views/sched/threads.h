/* The threads that the scheduler's events speak of. */
#pragma once

#include "profile/sample.h"

enum thread_state {
	THREAD_RUNNING,
	THREAD_RUNNABLE,
	THREAD_BLOCKED,
	THREAD_SLEEPING,
	THREAD_UNKNOWN
};

/* What led up to a thread's getting a CPU. Lengths are 0 where the recording does not tell. */
struct arrival {
	u64 time;          /* 0 if it is not known */
	u64 wait;          /* since it last had one */
	u64 delay;         /* since it was woken or preempted */
	u64 pre_migration; /* the part of the delay that it spent queued for another CPU */
	char waited_in;    /* the letter of the state in which it had left; or 0 */
	bool has_delay;
};

/* One life of a tid. Each CPU has an idle thread of its own, with the tid 0. */
struct sched_thread {
	u32 index;
	s32 pid, tid, parent; /* -1 if not known */
	const char *name;     /* its latest, or NULL. Equal names are equal pointers */
	const char *label;    /* see sched_thread_label() */

	enum thread_state state;
	u64 since;
	u32 cpu;     /* while it runs */
	u64 seen_at; /* the last sign that it was running */
	u64 left_at, ready_at, migrated_at;
	u32 migrated_to;
	char left_in;
	bool was_sampled; /* an event happened in it */
	bool has_switch_records, has_exited;
	struct arrival arrival; /* the latest */
	size_t gaps_seen;
};

#define RECENT_THREADS 1024

/* Zeroed when empty. */
struct sched_threads {
	VEC(struct sched_thread *) all; /* by index */
	struct map by_tid;
	struct sched_thread *recent[RECENT_THREADS]; /* by the low bits of their tids */
	struct interner names;
	struct arena arena;
};

/* A new life, which takes the place of any other with the tid, but for 0. */
struct sched_thread *sched_threads_add(struct sched_threads *threads, s32 tid);

static inline struct sched_thread *sched_threads_find(struct sched_threads *threads, s32 tid)
{
	struct sched_thread **recent = &threads->recent[(u32)tid % RECENT_THREADS];

	if (unlikely(!*recent || (*recent)->tid != tid))
		*recent = map_get(&threads->by_tid, (u32)tid) ?: sched_threads_add(threads, tid);
	return *recent;
}

void sched_threads_rename(struct sched_threads *threads, struct sched_thread *thread,
			  struct bytes name);
/* Applies a COMM or FORK record. */
void sched_threads_apply(struct sched_threads *threads, const struct sample *record);
/* "name[tid]" or "name[tid/pid]" as of now, safe for a terminal. The text lasts. */
const char *sched_thread_label(struct sched_threads *threads, struct sched_thread *thread);
void sched_threads_free(struct sched_threads *threads);

static inline const char *sched_thread_name(const struct sched_thread *thread)
{
	return thread->name ?: "";
}
