#include "record/flight/trigger_events.h"

#include <signal.h>

#include "base/built_with.h"
#include "events/trial.h"
#include "record/machine.h"

#define EXIT_EVENT "syscalls:sys_enter_exit_group"

static const char *const field_names[] = {
	[ROLE_WAKEUP] = "pid", [ROLE_FATAL_SIGNAL] = "sig", [ROLE_EXIT] = "error_code"
};

/* `is_recorded`: a dump has its samples, with their stacks. */
static struct error *add_event(struct trigger_events *events, const char *name,
			       enum trigger_role role, const struct trigger *trigger,
			       bool is_recorded)
{
	struct event_list *list = events->event_list;

	TRY(event_list_add(list, name));
	for (size_t i = list->latest; i < list->events.count; i++) {
		struct selected_event *event = &list->events.items[i];
		/* Readers would take a filtered one for all that tells of leaving the CPU. */
		bool poses_as_off_cpu = events->sampling->off_cpu && event->tracepoint.name &&
					!strcmp(event->tracepoint.name, "sched_switch");

		*vec_slot(&events->by_index, i) =
			(struct trigger_event){ role, (size_t)(trigger - events->triggers->items) };
		if (!event->terms.period && !event->terms.frequency)
			event->terms.period = 1;
		if (!is_recorded || poses_as_off_cpu)
			event->terms.call_graph = "no";
		/* At an entry the chain of frame pointers lacks the caller. */
		if (is_recorded && role == ROLE_CALL_ENTRY &&
		    events->sampling->call_graph.mode != CALL_GRAPH_DWARF)
			event->terms.call_graph =
				events->sampling->call_graph.mode == CALL_GRAPH_UNWIND ? NULL
										       : "unwind";
		if (role == ROLE_CALL_ENTRY || role == ROLE_CALL_RETURN)
			open_calls_prepare(events->calls, event, role == ROLE_CALL_RETURN);
		event->terms.branch_filter = "no";
		event->levels_chosen |= event->attr.type == EVENT_TRACEPOINT;
		event->cgroup = list->events.items[0].cgroup;
	}
	return trigger->filter ? event_list_add_filter(list, trigger->filter) : NULL;
}

/* The kernel delivers each other fatal signal as a SIGKILL. */
static struct error *add_fatal_signals(struct trigger_events *events, const struct trigger *trigger)
{
	static const u8 dump_core[] = { SIGQUIT, SIGILL,  SIGTRAP, SIGABRT, SIGBUS,
					SIGFPE,  SIGSEGV, SIGXCPU, SIGXFSZ, SIGSYS };
	CLEANUP(buffer_free) struct buffer filter = { 0 };

	TRY(add_event(events, "signal:signal_deliver", ROLE_FATAL_SIGNAL, trigger, true));
	buffer_string(&filter, "sa_handler == 0 && (");
	for (size_t i = 0; i < ARRAY_SIZE(dump_core); i++)
		buffer_printf(&filter, "%ssig == %u", i ? " || " : "", dump_core[i]);
	if (events->target->kind == TARGET_PROCESSES)
		buffer_printf(&filter, " || sig == %d", SIGKILL);
	buffer_char(&filter, ')');
	return event_list_add_filter(events->event_list, buffer_text(&filter));
}

static bool may_sample_kernel(void)
{
	return attr_can_be_opened(&(struct event_attr){ EVENT_SOFTWARE, ATTR_SMALLEST_SIZE });
}

static struct error *add_crash_events(struct trigger_events *events, const struct trigger *trigger)
{
	struct error *error = may_sample_kernel()
				      ? add_fatal_signals(events, trigger)
				      : error_new("this user may not see signals in the kernel");

	if (!error || events->target->kind != TARGET_COMMAND)
		return error;
	warnings_add_error(events->warnings,
			   error_wrap(error, "crash watches the command, but not its children"));
	return NULL;
}

static void add_exit_event(struct trigger_events *events, const struct trigger *trigger)
{
	if (events->target->kind == TARGET_PROCESSES &&
	    !succeeded(add_event(events, EXIT_EVENT, ROLE_EXIT, trigger, false)))
		warnings_add(
			events->warnings,
			"without CONFIG_FTRACE_SYSCALLS, crash sees only the signals that dump "
			"core; to see any failure, let afar start the program");
}

/* Their calls are followed here only to mend stacks. A reader goes by the events' names. */
static struct error *add_timed_events(struct trigger_events *events, const struct trigger *trigger,
				      const char *entry, const char *exit)
{
	const bool has_stacks = events->sampling->call_graph.mode != CALL_GRAPH_NONE;
	struct event_list *list = events->event_list;

	TRY(add_event(events, entry, has_stacks ? ROLE_CALL_ENTRY : ROLE_OF_NO_TRIGGER, trigger,
		      true));
	if (trigger->kind == TRIGGER_FUNCTION)
		vec_last(&list->events).name =
			arena_printf(&list->arena, "call:%s", trigger->subject);
	TRY(add_event(events, exit, has_stacks ? ROLE_CALL_RETURN : ROLE_OF_NO_TRIGGER, trigger,
		      false));
	if (trigger->kind == TRIGGER_FUNCTION)
		vec_last(&list->events).name =
			arena_printf(&list->arena, "call:%s__return", trigger->subject);
	return NULL;
}

static struct error *add_call_events(struct trigger_events *events, const struct trigger *trigger)
{
	const char *entry = trigger->subject;

	if (!events->calls->abi)
		return error_new("afar does not know the registers of this processor");
	if (trigger->kind == TRIGGER_FUNCTION)
		TRY(BUILT_WITH(probe_points)
			    ? call_probes_add(&events->probes, trigger, events->target,
					      events->program, events->warnings, &entry)
			    : error_new("this build cannot find functions"));

	AUTO_FREE char *exit = xasprintf("%s__return", entry);

	if (trigger->is_only_timed)
		return add_timed_events(events, trigger, entry, exit);
	TRY(add_event(events, entry, ROLE_CALL_ENTRY, trigger, false));
	return add_event(events, exit, ROLE_CALL_RETURN, trigger, false);
}

static struct error *add_delay_events(struct trigger_events *events, const struct trigger *trigger)
{
	events->sampling->switches = true;
	TRY(add_event(events, "sched:sched_wakeup", ROLE_WAKEUP, trigger, false));
	return add_event(events, "sched:sched_wakeup_new", ROLE_WAKEUP, trigger, false);
}

static struct error *add_recorded(struct trigger_events *events, const struct trigger *trigger)
{
	if (trigger->is_only_timed)
		return add_call_events(events, trigger);
	if (trigger->kind == TRIGGER_EVENT && !trigger->is_unrecorded)
		return add_event(events, trigger->subject, ROLE_FIRES, trigger, true);
	return trigger->kind == TRIGGER_CRASH ? add_crash_events(events, trigger) : NULL;
}

static struct error *add_hidden(struct trigger_events *events, const struct trigger *trigger)
{
	if (trigger->is_only_timed)
		return NULL;
	if (trigger->limit && events->target->cpus_chosen)
		return error_new("threads move between CPUs, so it cannot go with -C");
	if (trigger->kind == TRIGGER_DELAY)
		return add_delay_events(events, trigger);
	if (trigger->limit)
		return add_call_events(events, trigger);
	if (trigger->kind == TRIGGER_CRASH)
		add_exit_event(events, trigger);
	return trigger->is_unrecorded
		       ? add_event(events, trigger->subject, ROLE_FIRES, trigger, false)
		       : NULL;
}

static struct error *refuse(const struct trigger *trigger, struct error *cause)
{
	static const char *const alternatives[] = {
		[TRIGGER_CRASH] = "let afar start the program",
		[TRIGGER_DELAY] = "have the program send afar SIGUSR2 when it is late",
		[TRIGGER_FUNCTION] = "time 'PATH:FUNCTION' in another file or a pair of probes "
				     "'GROUP:EVENT', or have the "
				     "program send afar SIGUSR2 after a slow call",
		[TRIGGER_PROBES] = "add both events with 'afar probe FUNCTION' and 'afar probe "
				   "FUNCTION%return'",
		[TRIGGER_EVENT] = NULL,
	};
	const char *alternative = alternatives[trigger->kind];

	if (trigger->is_only_timed)
		return error_wrap(cause, "--function %s", trigger->text);
	if (!cause || !alternative)
		return error_wrap(cause, "%s",
				  trigger->is_unrecorded ? "--switch-output-event" : "--when");

	struct error *error = error_new("--when '%s': %s; otherwise, %s", trigger->text,
					cause->message, alternative);

	error_free(cause);
	return error;
}

static struct error *find_fields(struct trigger_events *events)
{
	CLEANUP(encoder_free) struct encoder formats = HOST_ENCODER;

	TRY(machine_encode_tracepoints(events->event_list, &formats));
	if (!formats.out.size)
		return NULL;
	TRY(tracing_data_parse(encoder_bytes(&formats), &events->formats));
	vec_for_each(event, &events->by_index) {
		const struct selected_event *selected =
			&events->event_list->events.items[event - events->by_index.items];
		const char *name = field_names[event->role];

		if (!name)
			continue;
		event->format = tracing_data_format(events->formats, selected->attr.config);
		event->field = event->format ? trace_format_field(event->format, name) : NULL;
		if (!event->field)
			return error_new("--when: this kernel's %s has no field %s", selected->name,
					 name);
	}
	return NULL;
}

struct error *trigger_events_add(struct trigger_events *events, struct record_watcher *watcher)
{
	vec_for_each(trigger, events->triggers)
		TRY(refuse(trigger, add_recorded(events, trigger)));
	watcher->first_hidden = events->event_list->events.count;
	vec_for_each(trigger, events->triggers)
		TRY(refuse(trigger, add_hidden(events, trigger)));
	watcher->hidden_count = events->event_list->events.count - watcher->first_hidden;
	/* A hidden event's records of losses go to the first event, so all must end alike. */
	events->sampling->cpu |= watcher->hidden_count > 0;
	return find_fields(events);
}

void trigger_events_free(struct trigger_events *events)
{
	if (BUILT_WITH(probe_points))
		call_probes_remove(&events->probes, events->warnings);
	if (events->formats)
		tracing_data_free(events->formats);
	vec_free(&events->by_index);
}
