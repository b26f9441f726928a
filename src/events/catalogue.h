/* The events that this machine offers. */
#pragma once

#include "events/event_list.h"

enum event_category {
	CATEGORY_HARDWARE,
	CATEGORY_SOFTWARE,
	CATEGORY_TOOL,
	CATEGORY_CACHE,
	CATEGORY_PMU,
	CATEGORY_VENDOR,     /* see vendor_catalogue_add() */
	CATEGORY_RAW,        /* a form to fill in */
	CATEGORY_BREAKPOINT, /* likewise */
	CATEGORY_TRACEPOINT,
	CATEGORY_COUNT
};

struct catalogue_entry {
	enum event_category category;
	const char *name;
	const char *alias;    /* or NULL */
	const char *pmu;      /* or NULL */
	const char *encoding; /* the same event by its numbers; or NULL */
	const char *unit;     /* or NULL */
	double scale;
	const char *description; /* or NULL */
};

typedef VEC(struct catalogue_entry) catalogue;

/*
 * Appends those of a category, by name. Of the generic events, only those that can be opened. The
 * strings live as long as `machine`, which may be empty. Only tracepoints can fail.
 */
struct error *catalogue_add(catalogue *entries, struct event_list *machine,
			    enum event_category category);

/*
 * A further way to give the event by its numbers, or NULL: "r1a8" where that says all, and a
 * tracepoint's id.
 */
const char *catalogue_raw_form(const struct catalogue_entry *entry, struct event_list *machine);

/* Whether this process may count the event in its own user space. */
bool event_is_available(u32 type, u64 config);
