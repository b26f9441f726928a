/* The probes at the entry and the return of functions whose calls are timed. */
#pragma once

#include "base/warnings.h"
#include "events/target.h"
#include "probe/definition.h"
#include "record/flight/trigger_syntax.h"

/* Zeroed when there are none. */
struct call_probes {
	char *tracefs;
	struct arena arena;
	definition_list added;
};

/*
 * Adds the event that it names in `entry`, and one with __return after that name. `program` is the
 * command's, or NULL.
 */
struct error *call_probes_add(struct call_probes *probes, const struct trigger *trigger,
			      const struct target *target, const char *program,
			      struct warnings *warnings, const char **entry);
/* Their counters must be closed. */
void call_probes_remove(struct call_probes *probes, struct warnings *warnings);
