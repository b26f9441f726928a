/*
 * Time off the CPU, as samples of an event that is added to the recording's. Each stands for one
 * absence of a thread: its time is the absence's end, its period the length in nanoseconds, and its
 * stack the one that the thread left with, under a last frame "[blocked]" or "[preempted]".
 * Time that lost records leave open is "[lost]". A sample that is cut short may come late.
 */
#pragma once

#include "profile/resolver.h"
#include "profile/trace_fields.h"

/* What the recording's events are for. */
struct off_cpu_plan {
	const struct event *event;               /* "offcpu-time", or "wall-time" */
	const struct event *leaving;             /* sampled as a thread leaves its CPU; or NULL */
	const struct trace_format *sched_switch; /* if `leaving` is that */
	const struct event *on_cpu;              /* for wall-clock time; or NULL */
	bool has_switch_records, is_wall;
};

/* Adds the event and sets `profile->off_cpu`, if the options and the recording call for it. */
struct error *off_cpu_plan(struct profile *profile);

/* Whether this is the made-up DSO of "[blocked]" or the like, which has no code. */
bool off_cpu_is_marker(const struct dso *dso);

struct off_cpu;

/* Time off the CPU is derived from every switch record, so none may be filtered out before. */
#define OFF_CPU_NEEDS (NEED_RECORDS | NEED_UNFILTERED)

struct off_cpu *off_cpu_new(struct profile *profile, const struct pass *pass);
/* Call for each batch in order: adds the off-CPU samples, and drops what the pass is not to see. */
void off_cpu_rewrite(struct off_cpu *stage, struct resolved *resolved, bool is_last);
void off_cpu_free(struct off_cpu *stage);
