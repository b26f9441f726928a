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
};

typedef VEC(struct trigger) trigger_list;

/* The result's strings live in `arena`. */
struct error *trigger_parse(const char *text, struct arena *arena, struct trigger *trigger);
