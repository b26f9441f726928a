/* The parts of the event syntax that change an event: its terms and its modifiers. */
#pragma once

#include "events/event_list.h"

/* `terms` is what stands between the slashes. Those of the event's PMU must have been loaded. */
struct error *event_apply_terms(struct selected_event *event, const char *terms,
				struct arena *arena);

bool event_modifiers_are_valid(const char *letters);
/* A group's are applied after the event's own, and add to them. */
struct error *event_apply_modifiers(struct selected_event *event, const char *letters);
/* The name with more modifiers: "cycles:pu" or "cpu/event=1/u". */
const char *event_name_with_modifiers(const char *name, const char *letters, struct arena *arena);
