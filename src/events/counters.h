/* Opening selected events on a target, switching them on and off, and reading them. */
#pragma once

#include "base/warnings.h"
#include "events/event_list.h"
#include "events/target.h"
#include "events/trial.h"

struct open_options {
	/* Opens a thread's events once for each CPU, offline ones too, as rings that children share
	 * need. */
	bool per_cpu;
	bool fall_back_to_clock; /* from cycles, where no counter can sample them */
	bool counts_uncore; /* beside a task; it must then be started by counters_start_uncore() */
	bool keep_unsupported; /* marks such an event, which is then no error */
	struct warnings *warnings;
};

/*
 * Opens each event's attr as it stands: the caller sets ATTR_DISABLED, ATTR_INHERIT, the read
 * format and the like. An event that asks for more than is allowed or possible is cut down where
 * the user left that open (to user space, to less precision), and its attr and name then say so.
 */
struct error *counters_open(struct event_list *event_list, const struct target *target,
			    const struct open_options *options);
/*
 * Opens the events, as counters_open() left them, for more threads. Those that have ended are
 * skipped.
 */
struct error *counters_add_threads(struct event_list *event_list, const struct target *target,
				   const struct open_options *options, const id_set *tids);

/* Replaces the counters of a whole CPU that has come online. Those that fail to open are left out.
 */
struct error *counters_reopen_cpu(struct event_list *event_list, const struct target *target,
				  s32 cpu);

/* Can miss a task that a child of the target is just starting, and all its children. */
void counters_set_enabled(const struct event_list *event_list, bool enabled);
/* No exec starts these, as they belong to no task. */
void counters_start_uncore(const struct event_list *event_list);

/* Those that the read format lacks are zero. */
struct counter_reading {
	u64 value, time_enabled, time_running, lost;
};

/* The total so far, with that of the children which inherited it. Works with READ_GROUP too. */
struct error *counter_read(const struct selected_event *event, const struct counter *counter,
			   struct counter_reading *reading);
