/* Watches the records for the moments that --when and --switch-output-event describe. */
#pragma once

#include "perfdata/trigger_marks.h"
#include "record/flight/trigger_events.h"

/* Zeroed at first, but for the first part of `events`. It must not move. */
struct triggers {
	struct record_watcher watcher; /* first, so that either pointer gives the other */
	struct trigger_events events;

	/* What has fired since triggers_rearm(). The marks' strings live in `arena`. */
	VEC(struct trigger_mark) marks;
	u64 first_time, last_time;
	struct arena arena;

	u64 enabled_at; /* when the events were last switched on; the owner sets it */
	const struct event *first_event; /* likewise */
	struct spans spans;
	struct open_calls calls;
	const struct trigger *delay, *crash; /* or NULL */
	bool sees_exits;
	id_set ending; /* of the named processes: those whose end has been told */
	size_t open_after_pruning;
	u64 dropped;
	bool has_just_dropped; /* in the round before, some of whose records came only now */
};

struct error *triggers_prepare(struct triggers *triggers);
/* The counters must be closed. */
void triggers_free(struct triggers *triggers);

/*
 * Calls and delays fire only now. Unless this `is_last`, some wait for the next round. `dropped`
 * counts the samples that the recorder had no memory for, of which no watcher is told.
 */
void triggers_end_round(struct triggers *triggers, u64 dropped, bool is_last);
/* For what no record tells. */
void triggers_fire(struct triggers *triggers, struct trigger_mark mark);
/* Fires `crash` if that was given, and if the wait status is a failure that was not yet seen. */
void triggers_see_end(struct triggers *triggers, s32 pid, int wait_status, u64 time);
void triggers_rearm(struct triggers *triggers);
