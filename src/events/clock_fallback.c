#include "events/clock_fallback.h"

#include <errno.h>

#include "events/generic_events.h"
#include "events/grouping.h"
#include "events/refusal.h"
#include "events/trial.h"

#define TRIAL_PERIOD 1000000

/* Of the event with none of the user's settings, so that no setting is taken for a lack. */
static int plain_refusal(const struct selected_event *event, u64 period, u64 flags)
{
	const struct event_attr attr = { .type = EVENT_HARDWARE,
					 .size = ATTR_SMALLEST_SIZE,
					 .config = HARDWARE_CYCLES,
					 .sample_period = period,
					 .flags = flags };

	return attr_refusal(&attr, event->core ? event->core->cpus.items[0] : ANY_CPU);
}

/* NULL if cycles can be sampled, or if only the real attempt can tell. */
static const char *obstacle(const struct selected_event *event)
{
	const u64 user_space = ATTR_EXCLUDE_KERNEL | ATTR_EXCLUDE_HV;

	if (!refusal_is_about_support(plain_refusal(event, TRIAL_PERIOD, user_space)))
		return NULL;

	int unlimited = plain_refusal(event, TRIAL_PERIOD, 0);
	int counting = plain_refusal(event, 0, user_space);

	if (!unlimited)
		return NULL;
	if (!counting || !plain_refusal(event, 0, 0))
		return "this machine can count cycles, but has no interrupt to sample them";
	if (refusal_is_about_permission(unlimited) && counting != ENOENT && counting != ENODEV)
		return "this machine's counters cannot leave out the kernel, which "
		       "kernel.perf_event_paranoid keeps from you";
	return "this machine has no hardware counter that can sample cycles";
}

static bool can_fall_back(const struct event_list *event_list, const struct selected_event *event)
{
	bool is_grouped = event_list->events.items[event->leader].group_size > 1;

	return event_is_generic(event, "cycles") && (!event->pmu || event->merged_name) &&
	       !(event->core && is_grouped) && !(event->attr.sample_type & SAMPLE_BRANCH_STACK);
}

/* One clock stands for the cycles of all kinds of core, so that their samples stay comparable. */
static void use_clock(struct event_list *event_list, u32 family)
{
	size_t first = 0;

	while (event_list->events.items[first].family != family)
		first++;
	for (size_t i = event_list->events.count; --i > first;)
		if (event_list->events.items[i].family == family)
			event_list_remove(event_list, i);

	struct selected_event *event = &event_list->events.items[first];
	u64 flags = event->attr.flags;

	event->name = flags & ATTR_EXCLUDE_KERNEL ? "cpu-clock:u"
		      : flags & ATTR_EXCLUDE_USER ? "cpu-clock:k"
						  : "cpu-clock";
	event->merged_name = event->generic_name = NULL;
	event->pmu = event->core = NULL;
	event->attr.type = EVENT_SOFTWARE;
	event->attr.config = SOFTWARE_CPU_CLOCK;
	event->attr.flags &= ~ATTR_PRECISE_IP_MASK;
}

void events_fall_back_to_clock(struct event_list *event_list, struct warnings *warnings)
{
	for (size_t i = event_list->events.count; i--;) {
		const struct selected_event *event = &event_list->events.items[i];
		const char *cause = i < event_list->events.count && can_fall_back(event_list, event)
					    ? obstacle(event)
					    : NULL;

		if (!cause)
			continue;
		warnings_add(warnings, "%s: using cpu-clock", cause);
		use_clock(event_list, event->family);
	}
}
