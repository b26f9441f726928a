/*
 * Spans: a start and an end event paired by a key. A loss is told only after it, so ended spans
 * wait before they are given out, and those that a loss may have made too long never are.
 */
#pragma once

#include "base/map.h"
#include "perfdata/recording.h"

#define MOST_SPAN_CPUS 65536

struct event_span {
	u64 key, label;
	u64 start, end;
	u64 detail; /* its owner's, like the label; 0 at first */
	u32 cpu;    /* of its start */
	bool changed_cpu, was_held;
};

/* Zeroed at first, but for the taker. All events must come in the order of time. */
struct spans {
	void (*take)(void *context, const struct event_span *span);
	void *context;

	struct map open;
	struct event_span *spare; /* saves most allocations */
	VEC(struct event_span) ended;
	VEC(u64) last_event; /* by CPU */
	u64 lost_records, lost_samples;
	u64 cancellations; /* of all open spans */
};

/* For each event, whether it belongs to a span or not: its ring had room at that time. */
static inline void spans_see(struct spans *spans, u32 cpu, u64 time)
{
	if (cpu < MOST_SPAN_CPUS)
		*vec_slot(&spans->last_event, cpu) = time;
}

/* Replaces the key's open span. */
void spans_begin(struct spans *spans, u64 key, u64 label, u32 cpu, u64 time);
/* The key's open span, whose label may be changed; or NULL. */
struct event_span *spans_find(struct spans *spans, u64 key);
void spans_end(struct spans *spans, u64 key, u32 cpu, u64 time);
void spans_cancel(struct spans *spans, u64 key);
/*
 * For an owner that pairs events itself: gives an ended span to fill in. `cancellations` must be
 * the same as at its start.
 */
struct event_span *spans_add_ended(struct spans *spans);
/* For each record that is not a sample. Those that tell of a loss drop spans. */
void spans_notice(struct spans *spans, const struct record *record, const struct event *event);

/* Gives out the ended spans. Unless this `is_last`, those that changed CPU wait for one more call.
 */
void spans_settle(struct spans *spans, bool is_last);
void spans_free(struct spans *spans);
