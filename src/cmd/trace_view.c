/* afar trace without `record`: shows a recording, or what a recorder of its own sends. */
#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "arch/syscalls/numbers.h"
#include "base/file.h"
#include "base/names.h"
#include "base/text.h"
#include "cli/child_recorder.h"
#include "cli/defaults.h"
#include "cli/reading.h"
#include "cmd/trace.h"
#include "perfdata/destination.h"
#include "perfdata/opening.h"
#include "record/syscalls/syscall_events.h"
#include "sys/signals.h"
#include "views/trace/trace.h"

#define FIELD(name) offsetof(struct trace_settings, name)
#define VIEW(name) FIELD(view.name)
#define FILTER(name) FIELD(reading.profile.filter.name)
#define LONGEST_DURATION 1e12

/* The values of the options that only the recorder reads; NULL where not given. */
enum passed_option {
	PASSED_USER,
	PASSED_CGROUP,
	PASSED_DELAY,
	PASSED_RING,
	PASSED_MEMORY,
	PASSED_CALL_GRAPH,
	PASSED_HIDDEN,
	PASSED_HOST,
	PASSED_VIA,
	PASSED_COUNT
};

static const char *const passed_names[PASSED_COUNT] = {
	"--uid",        "--cgroup",      "--delay", "--mmap-pages", "--max-memory",
	"--call-graph", "--filter-pids", "--host",  "--via"
};

struct trace_settings {
	struct trace_options view;
	struct reading_settings reading;
	const char *output;
	double duration;
	bool only_summary, with_summary;
	enum choice with_calls;
	string_list events;

	const char *passed[PASSED_COUNT];
	bool all_cpus, no_inherit, no_paths, has_filter;
	string_list recorder_words, command;
	struct arena arena;

	struct destination destination;
	const struct output_check *output_check;
};

static void settings_free(struct trace_settings *settings)
{
	call_choice_free(&settings->view.calls);
	vec_free(&settings->events);
	vec_free(&settings->recorder_words);
	vec_free(&settings->command);
	arena_free(&settings->arena);
	if (settings->output)
		error_free(destination_close(&settings->destination));
}

/* Nothing is passed for a `value` of NULL. */
static void pass_on(struct trace_settings *settings, const char *name, const char *value)
{
	if (value)
		vec_push(&settings->recorder_words,
			 arena_printf(&settings->arena, "%s=%s", name, value));
}

static struct error *parse_selection(void *field, const char *value)
{
#define LIST_CALLS(abi) abi##_calls,
	static const char *const all_lists[] = { EACH_SYSCALL_ABI(LIST_CALLS) NULL };
	struct trace_settings *settings = field;
	const char *events = call_choice_add(&settings->view.calls, value, all_lists);

	if (*events == '!' || !*value)
		return error_new("'%s' is no system call", events + !!*events);
	text_split(events, ',', &settings->arena, &settings->events);
	pass_on(settings, "--event", value);
	return NULL;
}

static struct error *parse_filter(void *field, const char *value)
{
	struct trace_settings *settings = field;

	settings->has_filter = true;
	pass_on(settings, "--filter", value);
	return NULL;
}

static struct error *parse_summary_mode(void *field, const char *value)
{
	if (!is_among(value, NAMES("thread", "total")))
		return error_new("'%s' is neither thread nor total", value);
	*(bool *)field = !strcmp(value, "total");
	return NULL;
}

static struct error *confirm_order(void *field UNUSED, const char *value UNUSED)
{
	return NULL;
}

const struct option trace_view_options[] = {
	{ OPTION_CALL, 'e', "event", 0, "LIST",
	  "Only these calls and events, such as 'open*,sched:sched_switch'; with a ! in front, all "
	  "other calls",
	  .call = parse_selection },
	{ OPTION_CALL, 0, "expr", 0, "LIST", "The same as -e", .call = parse_selection },
	{ OPTION_CALL, 0, "filter", 0, "FILTER", "For the tracepoints of the -e before it",
	  .call = parse_filter },
	{ OPTION_CHOICE, 0, "syscalls", FIELD(with_calls), NULL,
	  "Show calls (the default, unless -e names only events)" },
	{ OPTION_CALL, 'F', "pf", VIEW(faults), "KIND",
	  "Show page faults: all, maj (the default) or min", .value_is_optional = true,
	  .call = parse_faults_option },
	{ OPTION_DOUBLE, 0, "duration", FIELD(duration), "MS",
	  "List only the calls that took longer than this" },
	{ OPTION_FLAG, 0, "failure", VIEW(only_failures), NULL, "List only the calls that failed" },
	{ OPTION_U64, 0, "max-events", VIEW(most_lines), "N", "Stop after N calls and events" },
	{ OPTION_STRING, 0, "switch-on", VIEW(switch_on), "EVENT",
	  "Show nothing until this event" },
	{ OPTION_STRING, 0, "switch-off", VIEW(switch_off), "EVENT",
	  "Show nothing after this event" },
	{ OPTION_FLAG, 0, "show-on-off-events", VIEW(shows_switches), NULL,
	  "List those two as well" },

	{ OPTION_STRING, 'p', "pid", FILTER(pids), "LIST", "Only these processes" },
	{ OPTION_STRING, 't', "tid", FILTER(tids), "LIST", "Only these threads" },
	{ OPTION_STRING, 'C', "cpu", FILTER(cpus), "LIST", "Only what begins on these CPUs" },
	{ OPTION_FLAG, 'a', "all-cpus", FIELD(all_cpus), NULL,
	  "Trace the whole machine (the default without a command)" },
	{ OPTION_STRING, 'u', "uid", FIELD(passed[PASSED_USER]), "USER",
	  "Trace a user's processes" },
	{ OPTION_STRING, 'G', "cgroup", FIELD(passed[PASSED_CGROUP]), "NAME",
	  "With -a: only this cgroup" },
	{ OPTION_STRING, 0, "filter-pids", FIELD(passed[PASSED_HIDDEN]), "LIST",
	  "Leave these threads out" },
	{ OPTION_FLAG, 0, "no-inherit", FIELD(no_inherit), NULL,
	  "Do not follow new threads and children" },
	{ OPTION_STRING, 'D', "delay", FIELD(passed[PASSED_DELAY]), "MS",
	  "Start after this many milliseconds" },
	{ OPTION_STRING, 'm', "mmap-pages", FIELD(passed[PASSED_RING]), "SIZE",
	  "The kernel's buffer for each CPU, in pages or as a size such as 8M" },
	{ OPTION_STRING, 0, "max-memory", FIELD(passed[PASSED_MEMORY]), "SIZE",
	  "The most memory for the recorder's buffers and tables" },
	{ OPTION_STRING, 0, "host", FIELD(passed[PASSED_HOST]), "HOST",
	  "Trace on this board, over ssh, as for 'afar record'" },
	{ OPTION_STRING, 0, "via", FIELD(passed[PASSED_VIA]), "COMMAND",
	  "Trace on the board that this command leads to, as for 'afar record'" },
	{ OPTION_FLAG, 0, "no-paths", FIELD(no_paths), NULL, "Do not fetch paths from the kernel" },

	{ OPTION_STRING, 0, "call-graph", FIELD(passed[PASSED_CALL_GRAPH]), "MODE",
	  "Show stacks: unwind, dwarf, fp or lbr, as for 'afar record'" },
	{ OPTION_FLAG, 0, "kernel-syscall-graph", VIEW(kernel_stacks), NULL,
	  "Keep the kernel's frames in the stacks of calls" },
	{ OPTION_UNSIGNED, 0, "max-stack", VIEW(max_stack), "N", "Show at most N frames" },
	{ OPTION_UNSIGNED, 0, "min-stack", VIEW(min_stack), "N",
	  "Only what has at least N frames" },

	{ OPTION_FLAG, 's', "summary", FIELD(only_summary), NULL,
	  "Show each thread's counts and times, and no calls" },
	{ OPTION_FLAG, 'S', "with-summary", FIELD(with_summary), NULL,
	  "Show the calls, and then the summary" },
	{ OPTION_FLAG, 0, "errno-summary", VIEW(by_error), NULL,
	  "Count each kind of error in the summary" },
	{ OPTION_CALL, 0, "summary-mode", VIEW(one_summary), "MODE",
	  "A table for each thread (the default), or one total", .call = parse_summary_mode },
	{ OPTION_UNSIGNED, 0, "max-summary", VIEW(most_rows), "N",
	  "Show the first N rows of each table" },
	{ OPTION_FLAG, 0, "sched", VIEW(runtimes), NULL,
	  "Add each thread's time on a CPU to the summary" },

	{ OPTION_STRING, 'o', "output", FIELD(output), "FILE",
	  "Where to write, or - for standard output (default: standard error)" },
	{ OPTION_FLAG, 'T', "time", VIEW(full_time), NULL,
	  "Show the clock's time, and not that since the start" },
	{ OPTION_FLAG, 0, "no-comm", VIEW(no_names), NULL, "Leave out the names of threads" },
	{ OPTION_FLAG, 0, "show-cpu", VIEW(shows_cpu), NULL,
	  "Show the CPU on which each line begins" },
	{ OPTION_FLAG, 0, "libtraceevent_print", VIEW(uses_print_format), NULL,
	  "Print tracepoints as 'afar script' does" },
	{ OPTION_CALL, 0, "sort-events", 0, NULL, "Put events in order of time, as always",
	  .call = confirm_order },
	{ OPTION_STRING, 'i', "input", FIELD(reading.input), "FILE",
	  "Show this recording, or - for standard input, and not what happens now" },
	{ OPTION_GROUP, .offset = FIELD(reading), .group = finding_options },

	{ OPTION_MISSING, 'v', "verbose" },
	{ OPTION_MISSING, 0, "bitmask-list" },
	{ OPTION_MISSING, 0, "bpf-summary", .help = "-s needs no BPF" },
	{ OPTION_MISSING, 0, "force-btf" },
	{ OPTION_MISSING, 0, "map-dump" },
	{ OPTION_MISSING, 0, "print-sample", .help = "see 'afar script'" },
	{ OPTION_MISSING, 0, "proc-map-timeout" },
	{ OPTION_MISSING, 0, "tool_stats" },
	{ 0 },
};

static struct error *settle_view(struct trace_settings *settings)
{
	struct trace_options *view = &settings->view;
	bool names_calls = call_choice_is_made(&view->calls);
	bool shapes_summary = view->by_error || view->one_summary || view->most_rows;

	if (settings->command.count &&
	    !strcmp(settings->command.items[0], trace_record_command.name))
		return error_new("the options of 'trace record' go after its name");
	if (!(settings->duration >= 0 && settings->duration <= LONGEST_DURATION))
		return error_new("--duration takes from 0 to %g milliseconds", LONGEST_DURATION);
	if (settings->with_calls == CHOICE_NO && names_calls)
		return error_new("--no-syscalls excludes an -e that names calls");
	if (view->shows_switches && !view->switch_on && !view->switch_off)
		return error_new("--show-on-off-events needs --switch-on or --switch-off");
	view->longer_than = (u64)(settings->duration * 1e6);
	view->lists = settings->with_summary || !(settings->only_summary || shapes_summary);
	view->summarises = settings->with_summary || !view->lists || view->runtimes;
	if (!view->lists && (view->longer_than || view->only_failures))
		return error_new(
			"--duration and --failure choose lines, and a summary counts all calls; "
			"-S shows both");
	view->no_calls =
		settings->with_calls == CHOICE_NO ||
		(settings->with_calls == CHOICE_DEFAULT && settings->events.count && !names_calls &&
		 !view->summarises && !view->faults && !view->switch_on && !view->switch_off);
	settings->reading.profile.off_cpu = OFF_CPU_NEVER;
	return NULL;
}

static struct error *write_text(void *context, struct bytes text)
{
	const struct trace_settings *settings = context;

	if (settings->output_check)
		TRY(settings->output_check->run(settings->output_check->context));
	return write_all(settings->destination.fd, text.data, text.size,
			 settings->destination.name);
}

static struct error *show(struct trace_settings *settings, struct profile *profile, bool *was_cut)
{
	if (settings->output)
		TRY(destination_commit(&settings->destination));

	struct error *error = trace_show(profile, &settings->view, write_text, settings, was_cut);

	if (error && error->system_code == EPIPE) {
		error_free(error);
		*was_cut = true;
		return NULL;
	}
	return error ?: settings->output ? destination_close(&settings->destination) : NULL;
}

static struct error *open_output(struct trace_settings *settings)
{
	if (!settings->output) {
		settings->destination = (struct destination){ STDERR_FILENO, "standard error" };
		return NULL;
	}
	if (strcmp(settings->output, STANDARD_OUTPUT))
		return destination_prepare(settings->output, &settings->destination);
	settings->destination = (struct destination){ STDOUT_FILENO, "standard output" };
	settings->output = NULL;
	return NULL;
}

static struct error *refuse_live_options(const struct trace_settings *settings)
{
	const char *name = settings->command.count ? "a command"
			   : settings->all_cpus    ? "-a"
			   : settings->no_inherit  ? "--no-inherit"
			   : settings->no_paths    ? "--no-paths"
			   : settings->has_filter  ? "--filter"
						   : NULL;

	for (size_t i = 0; i < PASSED_COUNT; i++)
		name = settings->passed[i] ? passed_names[i] : name;
	return name ? error_new("%s is for recording, and -i reads what was recorded", name) : NULL;
}

static struct error *show_recording(struct trace_settings *settings)
{
	CLEANUP(reading_close) struct reading reading = { 0 };
	bool was_cut;

	TRY(refuse_live_options(settings));
	if (settings->output)
		TRY(reading_check_output(&settings->reading, settings->output));
	if (settings->events.count || call_choice_is_made(&settings->view.calls))
		settings->view.events = &settings->events;
	TRY(reading_open(&reading, &settings->reading));
	reading_end_progress(&reading);
	settings->output_check = &reading.output_check;

	struct error *error = open_output(settings) ?: show(settings, reading.profile, &was_cut);

	settings->output_check = NULL;
	return error;
}

static void add_word(struct trace_settings *settings, bool is_wanted, const char *word)
{
	if (is_wanted)
		vec_push(&settings->recorder_words, word);
}

static bool is_on_board(const struct trace_settings *settings)
{
	return settings->passed[PASSED_HOST] || settings->passed[PASSED_VIA];
}

/* The recorder takes all CPUs, since a call may return on another than it began on. */
static void instruct_recorder(struct trace_settings *settings)
{
	static const char *const fault_names[] = { [FAULTS_MAJOR] = "maj",
						   [FAULTS_MINOR] = "min",
						   [FAULTS_MAJOR | FAULTS_MINOR] = "all" };
	struct filter_options *filter = &settings->reading.profile.filter;
	struct trace_options *view = &settings->view;
	const char **passed = settings->passed;
	bool names_tasks = filter->pids || filter->tids || passed[PASSED_USER];

	if (!passed[PASSED_CALL_GRAPH] &&
	    (view->min_stack || view->max_stack || view->kernel_stacks))
		passed[PASSED_CALL_GRAPH] = "unwind";
	if (!is_on_board(settings))
		passed[PASSED_HIDDEN] =
			arena_printf(&settings->arena, "%s%s%d", passed[PASSED_HIDDEN] ?: "",
				     passed[PASSED_HIDDEN] ? "," : "", (int)getpid());
	for (size_t i = 0; i < PASSED_COUNT; i++)
		pass_on(settings, passed_names[i], passed[i]);
	pass_on(settings, "--pid", filter->pids);
	pass_on(settings, "--tid", filter->tids);
	pass_on(settings, "--pf", fault_names[view->faults]);
	pass_on(settings, "--event",
		view->runtimes ? "sched:sched_stat_runtime/call-graph=no/" : NULL);
	add_word(settings, settings->all_cpus || (filter->cpus && !names_tasks), "--all-cpus");
	add_word(settings, settings->no_inherit, "--no-inherit");
	add_word(settings, settings->no_paths || !view->lists, "--no-paths");
	add_word(settings, view->no_calls, "--no-syscalls");
	add_word(settings, true, "--sample-cpu");
	add_word(settings, !is_on_board(settings) || !passed[PASSED_CALL_GRAPH],
		 "--no-buildid-cache");
	add_word(settings, true, "--quiet");
	add_word(settings, true, "--");
	vec_for_each(word, &settings->command)
		add_word(settings, true, *word);
	view->no_threads = filter->tids
				   ? !strchr(filter->tids, ',')
				   : settings->no_inherit && settings->command.count &&
					     !names_tasks && !settings->all_cpus && !filter->cpus;
	view->expects_paths = !settings->no_paths && view->lists && !view->no_calls;
	/* The children of those tasks are traced too. */
	filter->pids = filter->tids = NULL;
}

static struct error *show_from(struct trace_settings *settings, const struct child_recorder *child,
			       bool *was_cut)
{
	CLEANUP(warnings_free) struct warnings warnings = { 0 };
	CLEANUP(config_free) struct config config = { 0 };
	struct profile_options *options = &settings->reading.profile;
	struct recording *recording;
	struct profile *profile;

	if (!child_recorder_has_output(child))
		return NULL;
	TRY(defaults_read(&config));
	TRY(defaults_for_reading(&config, false, options));
	options->paths.build_id_dir = options->paths.build_id_dir ?: getenv(BUILD_ID_DIR_VARIABLE);
	TRY(recording_open_fd(fcntl(child->output, F_DUPFD_CLOEXEC, 0), "the live trace", &warnings,
			      &recording));
	TRY(profile_new(recording, options, &profile));

	struct error *error = show(settings, profile, was_cut);

	profile_free(profile);
	terminal_say_warnings(&warnings);
	return error;
}

static struct error *show_live(struct trace_settings *settings, int *status)
{
	struct child_recorder child = { 0 };
	bool was_cut = false;

	instruct_recorder(settings);
	TRY(open_output(settings));

	struct error *error =
		child_recorder_start(&child, &trace_record_command, &settings->recorder_words);

	/* The command must be stopped even if the output's reader has gone. */
	signal(SIGPIPE, SIG_IGN);
	if (!is_on_board(settings)) {
		settings->view.own_pids[0] = (s32)getpid();
		settings->view.own_pids[1] = child.pid;
	}
	error = error ?: show_from(settings, &child, &was_cut);

	int ending = child_recorder_end(&child, error || was_cut);

	if (error || was_cut)
		return error;
	if (signal_asks_to_stop(-ending)) {
		signal(-ending, SIG_DFL);
		raise(-ending);
	}
	*status = ending;
	return ending < 0 ? error_new("the recorder was ended by signal %d", -ending) : NULL;
}

struct error *trace_view_run(int argc, char **argv, int *status)
{
	CLEANUP(settings_free) struct trace_settings settings = { .destination = { -1 } };

	TRY(options_parse(&trace_command, argc, argv, &settings, &settings.command));
	TRY(settle_view(&settings));
	return settings.reading.input ? show_recording(&settings) : show_live(&settings, status);
}
