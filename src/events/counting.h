/* Counting selected events on a target, with estimates for those that had to share a counter. */
#pragma once

#include "events/count.h"
#include "events/counters.h"

enum count_split {
	SPLIT_NONE,
	SPLIT_CPU,
	SPLIT_CORE,
	SPLIT_CACHE,
	SPLIT_CLUSTER,
	SPLIT_DIE,
	SPLIT_SOCKET,
	SPLIT_NODE,
	SPLIT_THREAD,
};

struct counting_options {
	enum count_split split;
	unsigned cache_level; /* of SPLIT_CACHE; 0 for each CPU's outermost */
	bool no_inherit;      /* leaves out the threads and processes that start later */
	bool starts_on_exec;  /* as well as by counting_start() */
	bool no_merge;        /* keeps the PMUs of one typed event apart */
	bool keeps_cpus;      /* fills in `by_cpu`, if whole CPUs are counted */
	/* A command that waits to start still has afar's name. */
	s32 command_pid;
	const char *command_path;
	struct warnings *warnings;
};

struct counting {
	struct event_list *event_list;
	/* What counts are kept apart by: "CPU3", "S0-D0-C1", "name-TID", or the one place "". */
	struct interner places;
	/* Those of the last counting_take(): for each event, one for each place. */
	struct count *counts;
	u64 elapsed;          /* nanoseconds, likewise */
	struct count *by_cpu; /* or NULL. Likewise: for each event, one for each CPU's number */
	size_t cpu_limit;

	VEC(struct counted) counted;
	/* Where events_need_core_clocks(): a clock for each thread and CPU. */
	struct event_list core_clocks;
	bool is_of_tasks;
	struct warnings *warnings;
	u64 since, stopped;
};

/* The event list must outlive the counting, which is zeroed before. Nothing is counted yet. */
struct error *counting_open(struct counting *counting, struct event_list *event_list,
			    const struct target *target, const struct counting_options *options);
/* Fit for CLEANUP. The event list can then be opened again. */
void counting_close(struct counting *counting);

/* With `starts_on_exec`, this only starts the clock behind `elapsed`. */
void counting_start_clock(struct counting *counting);
void counting_start(struct counting *counting);
void counting_stop(struct counting *counting);
/* Fills in `counts` and `elapsed` with what has happened since the last call. */
struct error *counting_take(struct counting *counting);
/* Gives the events user_time and system_time their values, which only the caller can know. */
void counting_set_tool_event(struct counting *counting, enum tool_event tool, u64 nanoseconds);

/* Adds what one counter has counted since `last`, which then becomes `now`. */
void count_add_reading(struct count *count, bool is_snapshot, struct counter_reading *last,
		       const struct counter_reading *now);

static inline size_t counting_size(const struct counting *counting)
{
	return counting->event_list->events.count * counting->places.keys.count;
}
