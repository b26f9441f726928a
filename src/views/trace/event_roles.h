/* What each event of a recording is to `trace`. */
#pragma once

#include "profile/syscalls/tracker.h"
#include "profile/trace_fields.h"
#include "views/trace/options.h"

struct event_role {
	bool is_listed; /* on a line of its own */
	bool switches_on, switches_off;
	unsigned fault;                      /* FAULTS_*, or 0 */
	struct number_field runtime, runner; /* of sched:sched_stat_runtime, for --sched */
};

struct event_roles {
	VEC(struct event_role) by_index;
	bool need_names; /* some lines have stacks, or are of other events */
};

/* Fails if the recording lacks what the options ask for. */
struct error *event_roles_find(const struct profile *profile, const struct syscall_tracker *tracker,
			       const struct trace_options *options, struct event_roles *roles);
