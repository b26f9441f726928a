/*
 * Attaching to processes that start threads meanwhile. A thread that appears while the events are
 * being opened may or may not have inherited them, and nothing tells which. So it is given its own,
 * and of the counters that then watch one thread only the first to speak is heard.
 */
#pragma once

#include "events/counters.h"
#include "events/open_events.h"

/* Zeroed when empty. */
struct thread_race {
	bool may_have_doubles;
	struct map threads;  /* by tid: a map from event and CPU to the counter that is heard */
	struct map counters; /* by id */
};

/* As counters_open(). The event list's counters must then stay as they are. */
struct error *attach_counters(struct event_list *event_list, const struct target *target,
			      const struct open_options *options, struct thread_race *race);
/* Whether the record repeats what another counter tells. Give it every record. */
bool attach_is_double(struct thread_race *race, const struct open_events *events,
		      const struct record *record);
void attach_free(struct thread_race *race);
