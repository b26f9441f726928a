/* afar trace, and afar trace record. */
#include "cmd/trace.h"

#include <unistd.h>

#include "arch/syscalls/abis.h"
#include "base/built_with.h"
#include "base/names.h"
#include "cmd/record.h"
#include "record/syscalls/open_files.h"
#include "record/syscalls/syscall_events.h"
#include "views/trace/options.h"

#define FIELD(name) offsetof(struct trace_record_settings, name)

struct trace_record_settings {
	struct record_settings record;
	struct syscall_events calls;
	struct open_files open_files;
	enum choice with_calls;
	unsigned faults;
	const char *hidden_tids;
};

static struct error *parse_calls_and_events(void *field, const char *value)
{
	struct trace_record_settings *settings = field;
	const char *events = call_choice_add(&settings->calls.choice, value, native_syscall_lists);

	if (*events == '!')
		return error_new("'%s' is no system call of this machine", events + 1);
	if (!*events && *value)
		return NULL;
	return error_wrap(event_list_add(&settings->record.event_list, events),
			  "neither a system call nor an event");
}

struct error *parse_faults_option(void *field, const char *value)
{
	int index = name_index(value && *value ? value : "maj", NAMES("maj", "min", "all"));

	if (index < 0)
		return error_new("'%s' is none of all, maj and min", value);
	*(unsigned *)field |= index == 2 ? FAULTS_MAJOR | FAULTS_MINOR
			      : index    ? FAULTS_MINOR
					 : FAULTS_MAJOR;
	return NULL;
}

static struct error *add_faults(struct record_settings *record, const char *name)
{
	TRY(event_list_add(&record->event_list, name));
	vec_last(&record->event_list.events).terms.period = 1;
	vec_last(&record->event_list.events).attr.sample_type |= SAMPLE_ADDR;
	record->recorder.sampling.data_mappings = record->recorder.sampling.cpu = true;
	return NULL;
}

/* The recorder's own calls would be most of a recording of the whole machine. */
static struct error *hide_threads(struct trace_record_settings *settings)
{
	struct event_list *event_list = &settings->record.event_list;
	CLEANUP(id_set_free) id_set tids = { 0 };
	CLEANUP(buffer_free) struct buffer filter = { 0 };

	if (settings->hidden_tids)
		TRY(error_wrap(id_set_parse(settings->hidden_tids, &tids), "--filter-pids"));
	id_set_add(&tids, (s32)getpid());
	vec_for_each(tid, &tids)
		buffer_printf(&filter, "%scommon_pid!=%d", filter.size ? "&&" : "", *tid);
	vec_for_each(event, &event_list->events)
		if (event->attr.type == EVENT_TRACEPOINT)
			event->filter =
				arena_printf(&event_list->arena, event->filter ? "%s&&(%s)" : "%s",
					     buffer_text(&filter), event->filter);
	return NULL;
}

/* An entry whose return was not recorded would be paired with a later one. */
static struct error *check_all_is_seen(const struct record_settings *record)
{
	const struct sampling_options *sampling = &record->recorder.sampling;

	if (sampling->frequency || sampling->period > 1 || record->toggles.count > 2)
		return error_new("calls are timed by all of their events, so -F, -c and a -D with "
				 "several ranges do not apply; page faults are --pf");
	if (record->control)
		return error_new("--control could switch recording off between the entry and the "
				 "return of a call");
	if (record->target.cpus)
		return error_new(
			"-C: a call may return on another CPU; record all of them, and choose "
			"with 'afar trace -i FILE -C'");
	return NULL;
}

static struct error *add_calls(struct trace_record_settings *settings)
{
	struct record_settings *record = &settings->record;

	TRY(check_all_is_seen(record));
	TRY(syscall_events_add(&settings->calls, &record->event_list));
	settings->open_files = (struct open_files){
		.replaces_output = !record->output ||
				   is_among(record->output, NAMES(STANDARD_OUTPUT, "/dev/stdout")),
		.would_be_stale = record->switching.is_on || record->toggles.count ||
				  record->flight.last || record->flight.overwrites ||
				  record->flight.triggers.count,
		.misses_threads = record->target.tids || record->recorder.sampling.no_inherit,
	};
	if (settings->calls.has_paths)
		record->recorder.open_files = &settings->open_files;
	if (!settings->calls.has_paths && !settings->calls.no_paths)
		warnings_add(record->recorder.warnings, NO_PATHS_WARNING);
	return NULL;
}

static struct error *prepare(struct record_settings *record)
{
	struct trace_record_settings *settings = (struct trace_record_settings *)record;
	bool names_calls = call_choice_is_made(&settings->calls.choice);

	if (settings->with_calls == CHOICE_NO && names_calls)
		return error_new("--no-syscalls excludes an -e that names calls");
	if (settings->with_calls != CHOICE_NO)
		TRY(add_calls(settings));
	if (settings->faults & FAULTS_MAJOR)
		TRY(add_faults(record, "major-faults"));
	if (settings->faults & FAULTS_MINOR)
		TRY(add_faults(record, "minor-faults"));
	if (!record->event_list.events.count)
		return error_new("--no-syscalls leaves nothing to record without -e or --pf");
	return hide_threads(settings);
}

static struct error *run_record(int argc, char **argv, int *status)
{
	struct trace_record_settings settings = { 0 };
	struct error *error =
		record_as(&trace_record_command, &settings.record, prepare, argc, argv, status);

	syscall_events_free(&settings.calls);
	encoder_free(&settings.open_files.list);
	return error;
}

static const struct option recording_options[] = {
	{ OPTION_CALL, 'e', "event", 0, "LIST",
	  "Only these calls, or with a ! in front all others; and events to record beside them",
	  .call = parse_calls_and_events },
	{ OPTION_CHOICE, 0, "syscalls", FIELD(with_calls), NULL,
	  "Record system calls (the default)" },
	{ OPTION_FLAG, 0, "no-paths", FIELD(calls.no_paths), NULL,
	  "Leave out paths, and the names of descriptors" },
	{ OPTION_CALL, 0, "pf", FIELD(faults), "KIND", "Record page faults too: all, maj or min",
	  .call = parse_faults_option },
	{ OPTION_STRING, 0, "filter-pids", FIELD(hidden_tids), "LIST",
	  "Leave these threads out of tracepoints" },
	{ OPTION_GROUP, .group = record_options },
	{ 0 },
};

const struct command trace_record_command = {
	.name = "record",
	.title = "trace record",
	.summary = "Record system calls with their paths, for 'afar trace -i'",
	.usage = "[OPTIONS] [--] [COMMAND...]",
	.options = recording_options,
	.options_come_first = true,
	.run = run_record,
};

static struct error *run_trace(int argc, char **argv, int *status)
{
	if (argc > 1 && !strcmp(argv[1], trace_record_command.name))
		return run_record(argc - 1, argv + 1, status);
	if (BUILT_WITH(trace_view))
		return trace_view_run(argc, argv, status);
	TRY(options_parse(&trace_command,
			  MIN(argc, 1 + (argc > 1 && is_among(argv[1], NAMES("-h", "--help")))),
			  argv, NULL, NULL));
	return error_new("a board has only 'afar trace record'; at the desk, read that with 'afar "
			 "trace -i', or watch with 'afar trace --host'");
}

static const struct option no_options[] = { { 0 } };

const struct command trace_command = {
	.name = "trace",
	.summary = "Show system calls with their arguments and durations, live or from a recording",
	.usage = "[OPTIONS] [--] [COMMAND...]",
	.options = BUILT_WITH(trace_view) ? trace_view_options : no_options,
	.options_come_first = true,
	.run = run_trace,
	.subcommands = (const struct command *const[]){ &trace_record_command, NULL },
};
