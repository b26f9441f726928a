/* --switch-on and --switch-off: events that start and end the stretches whose samples count. */
#pragma once

#include "perfdata/recording.h"

struct event_switch_options {
	const char *on, *off; /* names of events, or NULL */
	bool shows_switches;
};

/* When zeroed, it lets every sample pass. */
struct event_switch {
	const struct event *on, *off;
	bool shows_switches, is_off;
};

static inline bool event_switch_is_asked(const struct event_switch_options *options)
{
	return options->on || options->off || options->shows_switches;
}

struct error *event_switch_init(struct event_switch *gate,
				const struct event_switch_options *options,
				const struct recording *recording);
/* For each sample, in the order of time. */
bool event_switch_passes(struct event_switch *gate, const struct event *event);
