/* Each thread's run times, waits and delays, added up. */
#pragma once

#include "views/sched/schedule.h"

/* Of the runs that ended in a switch, and of the waits before them. */
struct run_totals {
	u64 count, time, shortest, longest;
	double squares;
	u64 sleep, io_wait, preempted, delay;
	u64 migrations;
};

void run_totals_add(struct run_totals *totals, const struct arrival *arrival, u64 run_time);
/* The standard error of the mean run, in percent of it: what perf calls stddev. */
double run_totals_spread(const struct run_totals *totals);

struct latency_row {
	const char *name;
	s32 tid;          /* the first one's */
	u32 thread_count; /* that share the name */
	u64 run_time;
	u64 count, delay, longest_delay, longest_end;
};

typedef VEC(struct latency_row) latency_list;

struct latency_options {
	const char *sort; /* with commas: avg, max, switch, runtime, pid. May be NULL */
	bool per_thread;  /* else one row for each name */
};

/* Reads the recording, within the times and CPUs of its filter. The names live in `schedule`. */
struct error *latency_measure(struct schedule *schedule, const struct latency_options *options,
			      latency_list *rows);
