/* Which events of a recording are the scheduler's, and where their fields lie. */
#pragma once

#include "profile/trace_fields.h"

/* TRACE_FLAG_HARDIRQ, _SOFTIRQ and _NMI of a tracepoint's common_flags. */
#define INTERRUPT_FLAGS 0x58

enum sched_event_kind {
	SCHED_EVENT_OTHER,
	SCHED_EVENT_SWITCH,
	SCHED_EVENT_WAKEUP,
	SCHED_EVENT_MIGRATION,
	SCHED_EVENT_IDLE,     /* `value` is the state that is entered, or all ones on leaving it */
	SCHED_EVENT_IDLE_END, /* of old kernels */
	SCHED_EVENT_FREQUENCY,
};

struct sched_event {
	enum sched_event_kind kind;
	const struct trace_format *format;
	/* The thread that it happens in, and the one that comes next, is woken or is moved. */
	struct number_field own_tid, other_tid;
	const struct trace_field *own_name, *other_name; /* may be NULL */
	struct number_field flags, priority, succeeded, from_cpu, cpu, value;
	struct state_letters states;
};

/* One for each event of the recording. The caller frees them. */
struct sched_event *sched_events_find(const struct profile *profile);
