/* The options of `afar record` that make it a flight recorder. */
#include "base/built_with.h"
#include "cmd/record_settings.h"

/* A trigger that fires all the time must not fill a board's flash. */
#define DEFAULT_MOST_DUMPS 100
#define LONGEST_AFTER (365 * 86400 * NS_PER_SECOND)

static struct error *refuse_without_feature(void)
{
	return error_new("this build has no flight recorder; add flight to its FEATURES");
}

static void add_trigger(struct record_settings *settings, struct trigger trigger)
{
	vec_push(&settings->flight.triggers, trigger);
	settings->flight.events_before = settings->event_list.events.count;
}

struct error *parse_when_option(void *field, const char *value)
{
	struct record_settings *settings = field;
	struct trigger trigger;

	if (!BUILT_WITH(flight))
		return refuse_without_feature();
	TRY(trigger_parse(value, &settings->flight.arena, &trigger));
	vec_for_each(earlier, &settings->flight.triggers)
		if (earlier->kind == trigger.kind &&
		    (trigger.kind == TRIGGER_DELAY || trigger.kind == TRIGGER_CRASH))
			return error_new("'%s' was given already", earlier->text);
	add_trigger(settings, trigger);
	return NULL;
}

struct error *parse_switch_event_option(void *field, const char *value)
{
	struct record_settings *settings = field;

	settings->switching.is_on = true;
	add_trigger(settings,
		    (struct trigger){ TRIGGER_EVENT, value, value, .is_unrecorded = true });
	return NULL;
}

struct error *parse_record_filter_option(void *field, const char *value)
{
	struct record_settings *settings = field;
	struct flight_settings *flight = &settings->flight;

	if (!flight->triggers.count || flight->events_before != settings->event_list.events.count)
		return event_list_add_filter(&settings->event_list, value);

	struct trigger *trigger = &vec_last(&flight->triggers);

	if (trigger->kind != TRIGGER_EVENT)
		return error_new("the trigger '%s' takes no filter: only tracepoints do",
				 trigger->text);
	trigger->filter = trigger->filter ? arena_printf(&flight->arena, "(%s) && (%s)",
							 trigger->filter, value)
					  : arena_strdup(&flight->arena, value);
	return NULL;
}

struct error *flight_settings_settle(struct record_settings *settings)
{
	struct flight_settings *flight = &settings->flight;
	const bool keeps_history = flight->last || flight->overwrites;
	bool has_when = false;

	if (!BUILT_WITH(flight) && (keeps_history || flight->triggers.count || settings->control))
		return refuse_without_feature();
	vec_for_each(trigger, &flight->triggers)
		has_when |= !trigger->is_unrecorded && !trigger->is_only_timed;
	if (!flight->last && (has_when || flight->after || flight->most_dumps))
		return error_new("--when, --after and --dumps need --last, such as --last 10s");
	if (flight->after > LONGEST_AFTER)
		return error_new("--after is above the limit of 365d");
	if (keeps_history && settings->switching.size)
		return error_new(
			"nothing is written between dumps, so --switch-output takes no size "
			"with --last or --overwrite");
	if (flight->last && !flight->most_dumps && !settings->most_files)
		flight->most_dumps = DEFAULT_MOST_DUMPS;
	settings->switching.is_on |= flight->last > 0;
	settings->recorder.keeps_history = keeps_history;
	return NULL;
}

void flight_settings_free(struct flight_settings *flight)
{
	vec_free(&flight->triggers);
	arena_free(&flight->arena);
}
