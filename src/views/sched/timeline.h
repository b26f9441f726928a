/* The states of threads and CPUs over time, kept only as finely as a chart can show them. */
#pragma once

#include "views/sched/schedule.h"

#define THREAD_STATE_COUNT (THREAD_UNKNOWN + 1)

/* One stretch in one state, or a mixture of several that were each too short to see. */
struct span {
	u64 start, end;
	u64 in_state[THREAD_STATE_COUNT];
	bool is_mixed;
	const char *owner; /* in a CPU's work: the thread's label */
	double level;      /* of an idle state or a frequency; the mean, in a mixture */
};

typedef VEC(struct span) span_list;

/* Appends `span`, or merges it with the last one if both are shorter than `grain`. */
void spans_add(span_list *spans, const struct span *span, u64 grain);

struct thread_track {
	span_list spans;
	u64 in_state[THREAD_STATE_COUNT];
	u64 last_wakeup;
	u64 known_until;
};

/* Its spans count as THREAD_RUNNING. */
struct level_track {
	span_list spans;
	u64 since; /* 0 while there is no level */
	u64 level, highest;
};

struct cpu_track {
	span_list work; /* running or unknown; the rest is idle */
	u64 known_until;
	struct level_track idle, frequency;
};

struct wakeup {
	u64 time;
	u32 waker, woken; /* indices of threads; the same for an interrupt */
};

struct timeline {
	struct schedule *schedule;
	const time_range_list *times;
	u64 start, end;
	unsigned grain_shift;
	VEC(struct thread_track) threads; /* by index */
	VEC(struct cpu_track) cpus;
	VEC(struct wakeup) wakeups;
};

/* Reads the recording, for a chart `pixels` wide of the times of its filter. */
struct error *timeline_build(struct timeline *timeline, struct schedule *schedule, u32 pixels);
void timeline_free(struct timeline *timeline);
