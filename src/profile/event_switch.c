#include "profile/event_switch.h"

static struct error *find(const struct recording *recording, const char *flag, const char *name,
			  const struct event **found)
{
	size_t matches = name ? events_find(recording->events.items, recording->events.count, name,
					    FITS_STEM, found)
			      : 1;

	if (matches == 1)
		return NULL;
	return error_new("%s: %s '%s' is among the sampled ones", flag,
			 matches ? "more than one event like" : "no event", name);
}

struct error *event_switch_init(struct event_switch *gate,
				const struct event_switch_options *options,
				const struct recording *recording)
{
	if (!options->on && !options->off)
		return error_new("--show-on-off-events needs --switch-on or --switch-off");
	gate->shows_switches = options->shows_switches;
	gate->is_off = options->on;
	TRY(find(recording, "--switch-on", options->on, &gate->on));
	return find(recording, "--switch-off", options->off, &gate->off);
}

bool event_switch_passes(struct event_switch *gate, const struct event *event)
{
	if (event != (gate->is_off ? gate->on : gate->off))
		return !gate->is_off;
	gate->is_off = !gate->is_off;
	return gate->shows_switches;
}
