/* What the kinds of spans share, for this folder alone. */
#pragma once

#include "profile/pass.h"
#include "profile/spans.h"
#include "profile/syscalls/tracker.h"
#include "profile/timing/named_span.h"
#include "profile/trace_fields.h"

/* What many spans have in common. The label of each stands for one of these. */
struct span_identity {
	u64 number;
	u32 name, thread_name; /* ids among the pairing's names */
	s32 pid, tid;
	u32 kind, padding;
};

struct span_pairing {
	struct spans spans;
	struct syscall_tracker *tracker; /* also for the names of threads */
	struct interner names, identities;
	struct batch *batch;

	struct map call_stacks; /* by thread, for function_calls.c */
	/* For wakeups.c: by the tid in a thread's records, the one in its tracepoints. */
	struct map kernel_tids;
	struct arena arena;
	bool has_switch_records, sees_idle, has_foreign_tids;
};

struct span_event;

typedef void span_follower(struct span_pairing *pairing, const struct span_event *event,
			   const struct sample *sample);

/* Zeroed for an event that starts and ends nothing. */
struct span_event {
	span_follower *follow;
	const struct trace_format *format;
	enum span_kind kind;
	struct number_field numbers[3]; /* in the order of the reader's table */
	const struct trace_field *text;
	u32 name;     /* of what it times, where the event alone tells that */
	u64 function; /* the id of a probed function's entry event */
};

/* The label of a span that has begun, but is never to be given out. */
#define UNTIMED_SPAN UINT64_MAX

/* `own` tells the open spans of one kind apart. Its top byte does not count. */
static inline u64 span_key(enum span_kind kind, u64 own)
{
	return own << 8 | kind;
}

/* The idle threads of all CPUs have one tid. */
static inline u32 thread_key(const struct sample *sample)
{
	return sample->tid ? (u32)sample->tid : 1u << 31 | sample->cpu;
}

static inline u64 span_event_number(const struct span_event *event, unsigned index,
				    const struct sample *sample)
{
	return number_field_read(&event->numbers[index], sample->raw);
}

u32 pairing_name(struct span_pairing *pairing, struct bytes name);
/* The id of the event's text field. */
u32 pairing_text(struct span_pairing *pairing, const struct span_event *event,
		 const struct sample *sample);
u64 pairing_label(struct span_pairing *pairing, const struct span_identity *identity);
const struct span_identity *pairing_identity(const struct span_pairing *pairing, u64 label);
/* Begins a span in the sample's thread. */
struct event_span *pairing_begin(struct span_pairing *pairing, u64 key, u32 name, u64 number,
				 const struct sample *sample);
/* Ends the key's span if it has that number, and else drops it. */
void pairing_end(struct span_pairing *pairing, u64 key, u64 number, const struct sample *sample);
