/* What --when takes. */
#pragma once

#include "base/arena.h"
#include "base/error.h"
#include "base/vec.h"

enum trigger_kind {
	TRIGGER_SIGNAL,
	TRIGGER_CRASH,
	TRIGGER_DELAY,
	TRIGGER_FUNCTION, /* `subject`, in `file` or else in the target's program */
	TRIGGER_PROBES,   /* from the event `subject` to the event `subject`__return */
	TRIGGER_EVENT
};

struct trigger {
	enum trigger_kind kind;
	const char *text;
	const char *subject, *file;
	u64 limit;          /* in nanoseconds, for what fires by lasting longer */
	const char *filter; /* or NULL */
	bool is_unrecorded; /* --switch-output-event */
	bool is_only_timed; /* it never fires, and the entries and returns of its calls are recorded
			     */
	bool is_in_kernel;
};

typedef VEC(struct trigger) trigger_list;

/* The result's strings live in `arena`. */
struct error *trigger_parse(const char *text, struct arena *arena, struct trigger *trigger);
/* For `latency record --function`: what stands before a trigger's >, or kernel:FUNCTION. */
struct error *trigger_parse_timed(const char *text, struct arena *arena, struct trigger *trigger);
