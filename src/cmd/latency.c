/* afar latency, and afar latency record. */
#include <unistd.h>

#include "base/text.h"
#include "cmd/commands.h"
#include "cmd/latency_view.h"
#include "cmd/record.h"
#include "cmd/record_presets.h"
#include "cmd/span_recording.h"
#include "record/syscalls/syscall_events.h"

/* Each call and switch copies this much stack at most, and they can be many. */
#define STACK_COPY_SIZE (16 * KIB)
#define SAMPLING_FREQUENCY 997
#define FIELD(name) offsetof(struct latency_record_settings, name)

struct latency_record_settings {
	struct record_settings record;
	bool syscalls, block, irq, wakeups, functions;
	bool no_stacks, no_explain;
	enum choice all_cpus;
};

static const struct command latency_record_command;

static struct error *parse_function_option(void *field, const char *value)
{
	struct latency_record_settings *settings = field;
	struct flight_settings *flight = &settings->record.flight;
	struct trigger trigger;

	if (!BUILT_WITH(flight))
		return error_new("this build cannot time functions; add flight to its FEATURES");
	TRY(trigger_parse_timed(value, &flight->arena, &trigger));
	vec_for_each(earlier, &flight->triggers)
		if (earlier->is_only_timed && !strcmp(earlier->text, value))
			return NULL;
	vec_push(&flight->triggers, trigger);
	settings->functions = true;
	return NULL;
}

/* With the whole machine, the recorder's own calls would be most of them. */
static struct error *add_calls(struct record_settings *record)
{
	struct syscall_events calls = { .no_paths = true };
	struct event_list *list = &record->event_list;
	const size_t first = list->events.count;

	TRY(syscall_events_add(&calls, list));
	for (size_t i = first; record->target.all_cpus && i < list->events.count; i++)
		list->events.items[i].filter =
			arena_printf(&list->arena, "common_pid!=%d", (int)getpid());
	return NULL;
}

/* On x86 the timer and the interrupts between CPUs pass no handler, and have events of their own.
 */
static struct error *add_interrupts(struct record_settings *record)
{
	static const char *const vectors[] = { "local_timer_e*", "reschedule_e*",
					       "call_function*" };
	unsigned count = 0;

	TRY(add_kernel_work_events(record, 1u << SPAN_IRQ | 1u << SPAN_SOFTIRQ, false));
	array_for_each(vector, vectors, ARRAY_SIZE(vectors))
		TRY(preset_add_if_present(record, "irq_vectors", *vector, "", &count));
	return NULL;
}

static struct error *add_timer_samples(struct record_settings *record)
{
	const struct sampling_options *sampling = &record->recorder.sampling;

	TRY(event_list_add(&record->event_list, "cpu-clock:I"));
	if (!sampling->frequency && !sampling->period)
		vec_last(&record->event_list.events).terms.frequency = SAMPLING_FREQUENCY;
	return NULL;
}

/* No view shows the stack of an end, nor of an interrupt that is recorded only to be subtracted. */
static void spare_stacks(const struct latency_record_settings *settings,
			 struct selected_event *event)
{
	const char *system = event->tracepoint.system ?: "", *name = event->tracepoint.name ?: "";

	if (!strcmp(name, "sched_migrate_task") ||
	    (starts_with(system, "irq") && (!settings->irq || ends_with(name, "_exit"))))
		event->terms.call_graph = "no";
}

static struct error *add_events(struct latency_record_settings *settings)
{
	struct record_settings *record = &settings->record;
	struct event_list *list = &record->event_list;
	const size_t first = list->events.count;

	if (!settings->no_explain)
		TRY(add_timer_samples(record));
	if (!settings->no_explain || settings->wakeups)
		TRY(preset_add_scheduler(record));
	if (!settings->no_explain || settings->irq)
		TRY(add_interrupts(record));
	if (settings->syscalls)
		TRY(add_calls(record));
	if (settings->block)
		TRY(event_list_add(list,
				   "block:block_rq_issue,block:block_rq_requeue/call-graph=no/,"
				   "block:block_rq_complete/call-graph=no/"));
	for (size_t i = first; i < list->events.count; i++)
		spare_stacks(settings, &list->events.items[i]);
	/* The probes come later, and must not be given the default event for company. */
	return list->events.count ? NULL : event_list_add(list, "dummy/call-graph=no/");
}

static struct error *settle_target(struct latency_record_settings *settings)
{
	struct record_settings *record = &settings->record;
	const bool had_switches = record->recorder.sampling.switches;

	record->target.all_cpus = settings->all_cpus == CHOICE_DEFAULT
					  ? settings->block || settings->irq || settings->wakeups
					  : settings->all_cpus == CHOICE_YES;
	preset_settle_target(record);
	if (settings->no_explain && !settings->wakeups)
		record->recorder.sampling.switches = had_switches;
	if (settings->wakeups && !record->target.all_cpus)
		warnings_add(record->recorder.warnings,
			     "without the whole machine, --wakeups misses those that come from "
			     "other tasks; record all, and give -p or -t to the report");
	if (settings->block && !record->target.all_cpus)
		return error_new(
			"--block needs the whole machine, since a request ends in any thread; "
			"give -p or -t to the report");
	return NULL;
}

static struct error *settle_stacks(struct latency_record_settings *settings)
{
	struct call_graph *graph = &settings->record.recorder.sampling.call_graph;
	const bool is_chosen = graph->mode != CALL_GRAPH_NONE || settings->record.wants_call_graph;

	if (settings->no_stacks && is_chosen)
		return error_new("--no-stacks excludes -g and --call-graph");
	if (!settings->no_stacks && !is_chosen)
		*graph = (struct call_graph){ CALL_GRAPH_UNWIND, STACK_COPY_SIZE };
	return NULL;
}

static struct error *prepare(struct record_settings *record)
{
	struct latency_record_settings *settings = (struct latency_record_settings *)record;
	const struct sampling_options *sampling = &record->recorder.sampling;
	const bool follows_threads = settings->syscalls || settings->wakeups || settings->functions;

	if (!follows_threads && !settings->block && !settings->irq)
		return error_new("say what to time: --syscalls, --block, --irq, --wakeups or "
				 "--function NAME");
	if (settings->no_explain && (sampling->frequency || sampling->period) &&
	    !record->event_list.events.count)
		return error_new("with --no-explain nothing is sampled, so -F and -c do not apply");
	TRY(settle_target(settings));
	TRY(settle_stacks(settings));
	TRY(add_events(settings));
	return settle_for_pairing(record,
				  follows_threads || settings->block || !settings->no_explain);
}

static struct error *run_record(int argc, char **argv, int *status)
{
	struct latency_record_settings settings = { 0 };

	return record_as(&latency_record_command, &settings.record, prepare, argc, argv, status);
}

static const struct option recording_options[] = {
	{ OPTION_FLAG, 0, "syscalls", FIELD(syscalls), NULL, "Time system calls" },
	{ OPTION_FLAG, 0, "block", FIELD(block), NULL,
	  "Time the disk requests of the whole machine" },
	{ OPTION_FLAG, 0, "irq", FIELD(irq), NULL,
	  "Time interrupts and softirqs, on the whole machine unless tasks are named" },
	{ OPTION_FLAG, 0, "wakeups", FIELD(wakeups), NULL,
	  "Time how long woken threads wait for a CPU, likewise" },
	{ OPTION_CALL, 0, "function", 0, "NAME",
	  "Time the calls of FUNCTION, PATH:FUNCTION or kernel:FUNCTION, or the probes GROUP:EVENT",
	  .call = parse_function_option },
	{ OPTION_FLAG, 0, "no-explain", FIELD(no_explain), NULL,
	  "Leave out the switches, samples and interrupts that only 'report --explain' needs" },
	{ OPTION_FLAG, 0, "no-stacks", FIELD(no_stacks), NULL, "Leave out stacks" },
	{ OPTION_CHOICE, 'a', "all-cpus", FIELD(all_cpus), NULL,
	  "Record the whole machine (the default with --block, --irq and --wakeups)" },
	{ OPTION_GROUP, .group = record_options },
	{ 0 },
};

static const struct command latency_record_command = {
	.name = "record",
	.title = "latency record",
	.summary = "Record the starts and ends of calls, disk requests, interrupts or wake-ups",
	.usage = "[OPTIONS] [--] [COMMAND...]",
	.options = recording_options,
	.options_come_first = true,
	.run = run_record,
};

static struct error *run_latency(int argc, char **argv, int *status)
{
	if (!BUILT_WITH(span_views))
		TRY(refuse_view_on_board(&latency_command, argc > 1 ? argv[1] : NULL));
	return command_run_subcommand(&latency_command, NULL, argc, argv, status);
}

static const struct option no_options[] = { { 0 } };

const struct command latency_command = {
	.name = "latency",
	.summary = "Show which calls, disk requests, interrupts and wake-ups were slow, and why",
	.usage = "COMMAND [ARGUMENTS]",
	.options = no_options,
	.options_come_first = true,
	.run = run_latency,
	.subcommands =
		(const struct command *const[]){
			&latency_record_command,
			BUILT_WITH(span_views) ? &latency_report_command : NULL, NULL },
};
