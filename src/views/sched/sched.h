/* `afar sched`: the scheduler's history as text, in perf's layouts. Each reads the recording. */
#pragma once

#include "text/text_writer.h"
#include "views/sched/schedule.h"

struct timehist_options {
	bool wakeups, migrations, next, state, priority, pre_migrations, cpu_visual;
	bool time_of_day;
	bool call_graph;
	unsigned max_stack;
	bool summary, summary_only;
};

struct error *sched_print_timehist(struct schedule *schedule,
				   const struct timehist_options *options, text_writer *write);

struct latency_options {
	const char *sort; /* with commas: avg, max, switch, runtime, pid. May be NULL */
	bool per_thread;  /* else one row for each name */
};

struct error *sched_print_latency(struct schedule *schedule, const struct latency_options *options,
				  text_writer *write);

struct map_options {
	bool compact; /* columns for the CPUs that switch, in the order in which they first do */
};

struct error *sched_print_map(struct schedule *schedule, const struct map_options *options,
			      text_writer *write);

/* For timehist.c. */

/* Of the runs that ended in a switch, and of the waits before them. */
struct run_totals {
	u64 count, time, shortest, longest;
	double squares;
	u64 sleep, io_wait, preempted, delay;
	u64 migrations;
};

void run_totals_add(struct run_totals *totals, const struct arrival *arrival, u64 run_time);

struct timehist_summary {
	VEC(struct run_totals) by_thread;
	u64 first_time, last_time;
};

void timehist_summary_print(const struct timehist_summary *summary, struct schedule *schedule,
			    bool by_state, struct buffer *out);
