/* Generic events, such as cycles, on one of several core PMUs. */
#pragma once

#include "events/event_list.h"

/* Whether the event means what the generic `name` means, however it is encoded. */
bool event_is_generic(const struct selected_event *event, const char *name);
/*
 * Re-encodes it for a driver that takes no PMU in a generic event's config, as Arm's before Linux
 * 6.6. False if there is no other way to say it.
 */
bool event_drop_extended_type(struct selected_event *event, bool is_opened_per_cpu);
