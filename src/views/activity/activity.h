/* All that each thread and CPU did, in full detail: what the page's timeline and Perfetto show. */
#pragma once

#include "perfdata/trigger_marks.h"
#include "stacks/stack_set.h"
#include "views/sched/schedule.h"

/* Details of a runnable stretch that are not the index of the thread that woke it. */
enum {
	WAKER_NONE = -1,      /* it was preempted */
	WAKER_INTERRUPT = -2, /* so the thread that was running had no part in it */
	WAKER_UNKNOWN = -3,   /* the waker has no row */
};

struct stretch {
	u64 start, end;
	enum thread_state state;
	s32 detail; /* the CPU while running; the waker while runnable; a span's label */
};

/* By time, and none overlaps another. */
typedef VEC(struct stretch) stretch_list;
/* Spans that overlap are in different lanes. */
typedef VEC(stretch_list) lane_list;

struct thread_activity {
	s32 pid, tid;
	const char *name;
	u32 index;
	stretch_list states; /* what lies between them is unknown */
	lane_list lanes;
	VEC(struct timed_sample) samples; /* by time */

	u64 woken_at;
	s32 waker;
	u32 earlier_life; /* of its tid: an index plus one, or 0 */
};

struct cpu_activity {
	stretch_list known; /* in these it was idle, unless a thread's stretch says otherwise */
	stretch_list lost;  /* the kernel dropped its events */
	lane_list lanes;
};

static inline bool cpu_activity_is_empty(const struct cpu_activity *cpu)
{
	return !cpu->known.count && !cpu->lost.count && !cpu->lanes.count;
}

struct activity {
	const struct stack_set *set;
	struct schedule schedule;
	u64 start, end;
	u64 cut_at; /* what follows was left out for the limit; or UINT64_MAX */
	VEC(struct thread_activity) threads; /* by pid and tid; none is empty */
	VEC(struct cpu_activity) cpus;
	VEC(struct trigger_mark) triggers;
	struct interner labels; /* of spans */

	size_t limit, counted;
	struct interner names;  /* of threads that only spans tell of */
	struct map latest_life; /* by tid: an index plus one */
};

/* Whether the recording has more to show than samples. */
bool activity_is_recorded(struct profile *profile);

/*
 * Reads the recording again, and applies its filters. `set` keeps its samples. The activity ends
 * where its states, its spans or its samples reach `limit`. Free it after a failure, too.
 */
struct error *activity_read(struct activity *activity, const struct stack_set *set, size_t limit);
void activity_free(struct activity *activity);
