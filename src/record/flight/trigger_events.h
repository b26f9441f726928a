/* The events that triggers need. */
#pragma once

#include "record/flight/call_probes.h"
#include "record/flight/open_calls.h"
#include "record/record_watcher.h"
#include "record/sampling.h"
#include "tracepoint/tracepoint.h"

enum trigger_role {
	ROLE_OF_NO_TRIGGER,
	ROLE_FIRES,
	ROLE_CALL_ENTRY,
	ROLE_CALL_RETURN,
	ROLE_WAKEUP,       /* its field: the thread that becomes runnable */
	ROLE_FATAL_SIGNAL, /* its field: the signal */
	ROLE_EXIT          /* its field: the status */
};

struct trigger_event {
	enum trigger_role role;
	size_t trigger; /* its index */
	const struct trace_format *format;
	const struct trace_field *field;
};

/* The caller sets the first part, and zeroes the rest. */
struct trigger_events {
	const trigger_list *triggers;
	struct event_list *event_list;
	const struct target *target;
	const char *program; /* the command's, or NULL */
	struct sampling_options *sampling;
	const struct open_calls *calls;
	struct warnings *warnings;

	VEC(struct trigger_event) by_index; /* in the event list */
	struct call_probes probes;
	struct tracing_data *formats;
};

/* Appends them to the event list, and tells `watcher` which are not to be recorded. */
struct error *trigger_events_add(struct trigger_events *events, struct record_watcher *watcher);
/* Their counters must be closed. */
void trigger_events_free(struct trigger_events *events);
