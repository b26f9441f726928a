/* afar stat: counts events while a command runs, or in running tasks, or on whole CPUs. */
#include <fcntl.h>
#include <time.h>
#include <unistd.h>

#include "base/built_with.h"
#include "base/file.h"
#include "base/text.h"
#include "cli/control.h"
#include "cli/remote.h"
#include "cli/terminal.h"
#include "cmd/commands.h"
#include "cmd/record.h"
#include "cmd/stat_report.h"
#include "cmd/stat_run.h"
#include "events/catalogue.h"
#include "events/cgroup_copies.h"
#include "events/event_names.h"
#include "events/grouping.h"
#include "events/metrics/metric_events.h"
#include "remote/served.h"

#define FIELD(name) offsetof(struct stat_settings, name)
#define NO_FD UINT32_MAX

struct stat_settings {
	struct stat_plan plan;
	string_list words;
	const char *output, *cgroups, *each_cgroup, *core_kind;
	unsigned detail, log_fd;
	bool appends, counts_nothing, all_user, all_kernel;
	bool splits[SPLIT_THREAD + 1];
	struct metric_request metrics;
	enum choice metrics_only;
	bool topdown;
	bool has_no_effect; /* where the flags go whose purpose is met anyway */
	struct buffer subject;
};

static const struct command stat_record_command;

static struct error *parse_cache_level(void *field, const char *value)
{
	struct stat_settings *settings = field;

	if (value &&
	    (!*value || !strchr("Ll", *value) || value[1] < '1' || value[1] > '9' || value[2]))
		return error_new("'%s' is not a level such as L2", value);
	settings->splits[SPLIT_CACHE] = true;
	settings->plan.counting.cache_level = value ? (unsigned)(value[1] - '0') : 0;
	return NULL;
}

static struct error *merge_cores(void *field, const char *value UNUSED)
{
	*(bool *)field = false;
	return NULL;
}

static struct error *parse_topdown_level(void *field, const char *value)
{
	u64 level;

	if (!text_to_u64(value, &level) || level >= ALL_TOPDOWN_LEVELS)
		return error_new("'%s' is not a level", value);
	*(unsigned *)field = (unsigned)level ?: ALL_TOPDOWN_LEVELS;
	return NULL;
}

static struct error *parse_delay(void *field, const char *value)
{
	struct stat_plan *plan = field;
	u64 delay = 0;

	plan->starts_disabled = !strcmp(value, "-1");
	if (!plan->starts_disabled && (!text_to_u64(value, &delay) || delay > UINT32_MAX))
		return error_new("'%s' is neither milliseconds nor -1", value);
	plan->delay = (unsigned)delay;
	return NULL;
}

static const struct option options[] = {
	{ OPTION_CALL, 'e', "event", FIELD(plan.event_list), "EVENTS",
	  "What to count: names from `afar list`, with commas; {a,b} are counted together",
	  .call = parse_events_option },
	{ OPTION_CALL, 0, "filter", FIELD(plan.event_list), "FILTER",
	  "Count the tracepoints of the last -e only where this holds",
	  .call = parse_filter_option },
	{ OPTION_COUNT, 'd', "detailed", FIELD(detail), NULL,
	  "Count data caches too; twice, the instruction cache and TLBs; three times, prefetches" },
	{ OPTION_FLAG, 'n', "null", FIELD(counts_nothing), NULL, "Measure only the time" },
	{ OPTION_FLAG, 0, "all-user", FIELD(all_user), NULL, "Count only in user space" },
	{ OPTION_FLAG, 0, "all-kernel", FIELD(all_kernel), NULL, "Count only in the kernel" },
	{ OPTION_STRING, 0, "cputype", FIELD(core_kind), "KIND",
	  "Among mixed cores, count only on one kind, such as core, atom or a76" },
	{ OPTION_FLAG, 0, "no-merge", FIELD(plan.counting.no_merge), NULL,
	  "A line for each kind of core, and each PMU that a name stands for" },
	{ OPTION_CALL, 0, "hybrid-merge", FIELD(plan.counting.no_merge), NULL,
	  "Add those up (the default)", .call = merge_cores },

	{ OPTION_LIST, 'M', "metrics", FIELD(metrics.names), "NAMES",
	  "Metrics or their groups, from `afar list metric` and `metricgroup`, with commas" },
	{ OPTION_FLAG, 0, "topdown", FIELD(topdown), NULL,
	  "Show where the pipeline's slots went; implies --metric-only" },
	{ OPTION_CALL, 0, "td-level", FIELD(metrics.topdown_level), "N",
	  "As --topdown, down to this level, or to the last if N is 0",
	  .call = parse_topdown_level },
	{ OPTION_CHOICE, 0, "metric-only", FIELD(metrics_only), NULL,
	  "Print a column for each metric, and no counts" },
	{ OPTION_FLAG, 0, "metric-no-group", FIELD(metrics.no_group), NULL,
	  "Let the events of a metric be counted at different moments" },
	{ OPTION_FLAG, 0, "metric-no-merge", FIELD(metrics.no_merge), NULL,
	  "Give each metric events of its own" },
	{ OPTION_FLAG, 0, "metric-no-threshold", FIELD(has_no_effect), NULL,
	  "Not needed: no events are counted for thresholds" },

	{ OPTION_STRING, 'p', "pid", FIELD(plan.target.pids), "LIST",
	  "Count in these processes, by pid or name" },
	{ OPTION_STRING, 't', "tid", FIELD(plan.target.tids), "LIST", "Count in these threads" },
	{ OPTION_FLAG, 'a', "all-cpus", FIELD(plan.target.all_cpus), NULL,
	  "Count on all CPUs (the default without a command)" },
	{ OPTION_STRING, 'C', "cpu", FIELD(plan.target.cpus), "LIST",
	  "Count on these CPUs, such as 0,2-3" },
	{ OPTION_STRING, 'G', "cgroup", FIELD(cgroups), "NAMES",
	  "With -a or -C: a cgroup for each event, or one for all" },
	{ OPTION_STRING, 0, "for-each-cgroup", FIELD(each_cgroup), "LIST",
	  "With -a or -C: count all events in each cgroup, by name or regular expression" },
	{ OPTION_FLAG, 0, "affinity", FIELD(has_no_effect), NULL,
	  "Not needed: afar never moves itself between CPUs" },
	{ OPTION_FLAG, 'i', "no-inherit", FIELD(plan.counting.no_inherit), NULL,
	  "Leave out the threads and processes that start later" },

	{ OPTION_FLAG, 'A', "no-aggr", FIELD(splits[SPLIT_CPU]), NULL, "A line for each CPU" },
	{ OPTION_FLAG, 0, "per-core", FIELD(splits[SPLIT_CORE]), NULL, "A line for each core" },
	{ OPTION_CALL, 0, "per-cache", 0, "LEVEL",
	  "A line for each cache of a level such as L2, or of the last", .value_is_attached = true,
	  .call = parse_cache_level },
	{ OPTION_FLAG, 0, "per-cluster", FIELD(splits[SPLIT_CLUSTER]), NULL,
	  "A line for each cluster of cores" },
	{ OPTION_FLAG, 0, "per-die", FIELD(splits[SPLIT_DIE]), NULL, "A line for each die" },
	{ OPTION_FLAG, 0, "per-socket", FIELD(splits[SPLIT_SOCKET]), NULL,
	  "A line for each socket" },
	{ OPTION_FLAG, 0, "per-node", FIELD(splits[SPLIT_NODE]), NULL,
	  "A line for each NUMA node" },
	{ OPTION_FLAG, 0, "per-thread", FIELD(splits[SPLIT_THREAD]), NULL,
	  "A line for each thread of -p or -t, or each active one of -a" },

	{ OPTION_UNSIGNED, 'r', "repeat", FIELD(plan.runs), "N",
	  "Run the command N times, or until a signal if N is 0, and show the means" },
	{ OPTION_FLAG, 0, "table", FIELD(plan.lists_runs), NULL, "With -r: show each run's time" },
	{ OPTION_FLAG, 'S', "sync", FIELD(plan.syncs), NULL, "Call sync() before each run" },
	{ OPTION_STRING, 0, "pre", FIELD(plan.before), "COMMAND",
	  "Run this shell command before each run, uncounted" },
	{ OPTION_STRING, 0, "post", FIELD(plan.after), "COMMAND", "Likewise, after each run" },
	{ OPTION_CALL, 'D', "delay", FIELD(plan), "MS",
	  "Start counting after this time; -1 waits for --control", .call = parse_delay },
	{ OPTION_STRING, 0, "control", FIELD(plan.control), "CHANNEL", CONTROL_HELP },
	{ OPTION_UNSIGNED, 0, "timeout", FIELD(plan.timeout), "MS",
	  "Stop counting, and end the command, after this time" },
	{ OPTION_UNSIGNED, 'I', "interval-print", FIELD(plan.interval), "MS",
	  "Print the counts of each interval of this length" },
	{ OPTION_UNSIGNED, 0, "interval-count", FIELD(plan.interval_count), "N",
	  "Stop after N intervals" },
	{ OPTION_FLAG, 0, "interval-clear", FIELD(plan.clears), NULL,
	  "Clear the screen before each interval" },
	{ OPTION_FLAG, 0, "summary", FIELD(plan.summary), NULL,
	  "Print the totals after the intervals" },
	{ OPTION_FLAG, 0, "no-csv-summary", FIELD(plan.has_bare_summary), NULL,
	  "With -x, start those lines without the field 'summary'" },
	{ OPTION_FLAG, 0, "hide-zero-events", FIELD(plan.style.hides_zeros), NULL,
	  "Leave out the counts that are 0" },

	{ OPTION_CALL, 'x', "field-separator", FIELD(plan.style.separator), "TEXT",
	  "Print fields with TEXT between them", .call = parse_separator_option },
	{ OPTION_FLAG, 'j', "json-output", FIELD(plan.style.json), NULL,
	  "Print a JSON object for each count" },
	{ OPTION_FLAG, 'B', "big-num", FIELD(plan.style.groups_digits), NULL,
	  "Group digits as the locale does (the default)" },
	{ OPTION_FLAG, 0, "scale", FIELD(plan.scales), NULL,
	  "Scale up the events that had a counter for only part of the time (the default)" },
	{ OPTION_STRING, 'o', "output", FIELD(output), "FILE",
	  "Print to FILE instead of standard error. In 'stat record', where to store the counts" },
	{ OPTION_FLAG, 0, "append", FIELD(appends), NULL, "Keep what FILE holds" },
	{ OPTION_UNSIGNED, 0, "log-fd", FIELD(log_fd), "FD", "Print to this descriptor" },
	{ OPTION_FLAG, 'v', "verbose", FIELD(plan.verbose), NULL,
	  "Print each raw count, with the nanoseconds for which it was enabled and running" },
	{ OPTION_FLAG, 0, "quiet", FIELD(plan.quiet), NULL, "Print no counts and no warnings" },
	{ OPTION_GROUP, .group = remote_options },

	{ OPTION_MISSING, 'b', "bpf-prog" },
	{ OPTION_MISSING, 0, "bpf-counters" },
	{ OPTION_MISSING, 'g', "group" },
	{ OPTION_MISSING, 0, "iostat" },
	{ OPTION_MISSING, 0, "percore-show-thread" },
	{ OPTION_MISSING, 0, "pmu-filter" },
	{ OPTION_MISSING, 0, "record-tpebs" },
	{ OPTION_MISSING, 0, "smi-cost" },
	{ OPTION_MISSING, 0, "tpebs-mode" },
	{ OPTION_MISSING, 'T', "transaction" },
	{ 0 },
};

static bool has_metrics(const struct stat_settings *settings)
{
	return settings->metrics.names.count || settings->metrics.topdown_level ||
	       settings->topdown || settings->metrics_only == CHOICE_YES;
}

static struct error *check_combination(const struct stat_settings *settings)
{
	const struct stat_plan *plan = &settings->plan;
	bool repeats = plan->runs != 1, has_events = plan->event_list.events.count;
	const struct {
		bool is_wrong;
		const char *message;
	} rules[] = {
		{ plan->style.json && plan->style.separator, "-x and -j exclude each other" },
		{ plan->control && !BUILT_WITH(flight),
		  "--control needs a build with flight among its FEATURES" },
		{ plan->file.path && (repeats || settings->counts_nothing || settings->appends ||
				      settings->cgroups || settings->each_cgroup),
		  "'stat record' excludes -r, -n, --append and cgroups" },
		{ settings->each_cgroup && (settings->cgroups || has_metrics(settings)),
		  "--for-each-cgroup excludes -G and metrics" },
		{ settings->each_cgroup && settings->splits[SPLIT_THREAD],
		  "--for-each-cgroup and --per-thread exclude each other" },
		{ repeats && !plan->command, "-r needs a command to repeat" },
		{ repeats && plan->interval, "-r and -I exclude each other" },
		{ plan->lists_runs && !(repeats && stat_style_is_text(&plan->style)),
		  "--table needs -r, and neither -x nor -j" },
		{ (plan->interval_count || plan->clears || plan->summary) && !plan->interval,
		  "--interval-count, --interval-clear and --summary need -I" },
		{ settings->output && settings->log_fd != NO_FD,
		  "-o and --log-fd exclude each other" },
		{ settings->appends && !settings->output && settings->log_fd == NO_FD,
		  "--append needs -o or --log-fd" },
		{ settings->all_user && settings->all_kernel,
		  "--all-user and --all-kernel exclude each other" },
		{ settings->counts_nothing &&
			  (has_events || settings->detail || has_metrics(settings)),
		  "-n counts no events, so it excludes -e, -d and metrics" },
		{ settings->metrics_only == CHOICE_YES && (has_events || settings->detail),
		  "--metric-only prints no counts, so it excludes -e and -d: choose metrics with "
		  "-M" },
		{ (settings->metrics.no_group || settings->metrics.no_merge) &&
			  !has_metrics(settings),
		  "--metric-no-group and --metric-no-merge need -M or --topdown" },
		{ has_metrics(settings) && strchr(settings->cgroups ?: "", ','),
		  "metrics take one cgroup for all their events" },
		{ has_metrics(settings) && !BUILT_WITH(metrics),
		  "this board build was made without the feature `metrics`" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(rules); i++)
		if (rules[i].is_wrong)
			return error_new("%s", rules[i].message);
	return NULL;
}

static bool counts_whole_cpus(const struct stat_plan *plan)
{
	const struct target_options *target = &plan->target;

	return !target->pids && !target->tids &&
	       (target->all_cpus || target->cpus || !plan->command);
}

static struct error *add_default_events(struct stat_plan *plan)
{
	static const char *const stalls[] = { "stalled-cycles-frontend", "stalled-cycles-backend" };
	struct event_list *event_list = &plan->event_list;

	TRY(event_list_add(event_list, counts_whole_cpus(plan) ? "cpu-clock" : "task-clock"));
	TRY(event_list_add(event_list, "context-switches,cpu-migrations,page-faults,cycles"));
	for (size_t i = 0; i < ARRAY_SIZE(stalls); i++) {
		struct event_attr attr = { 0 };

		if (event_by_name(stalls[i], &attr) && event_is_available(attr.type, attr.config))
			TRY(event_list_add(event_list, stalls[i]));
	}
	return event_list_add(event_list, "instructions,branches,branch-misses");
}

static struct error *add_metrics(struct stat_settings *settings)
{
	CLEANUP(warnings_free) struct warnings warnings = { 0 };
	struct metric_request *request = &settings->metrics;
	struct stat_plan *plan = &settings->plan;

	request->topdown_level = request->topdown_level ?: settings->topdown;
	request->core_kind = settings->core_kind;
	request->counts_cpus = counts_whole_cpus(plan);
	request->counts_all_cpus = request->counts_cpus && !plan->target.cpus;
	if (!request->names.count && !request->topdown_level)
		vec_push(&request->names, "Default");
	plan->style.metrics = &plan->metrics;
	plan->style.metrics_only =
		settings->metrics_only == CHOICE_DEFAULT
			? request->topdown_level && !plan->event_list.events.count
			: settings->metrics_only == CHOICE_YES;

	struct error *error = metric_set_choose(&plan->metrics, &plan->event_list, request,
						plan->quiet ? NULL : &warnings);

	terminal_say_warnings(&warnings);
	return error ?: metric_set_add_events(&plan->metrics, &plan->event_list, request);
}

static struct error *settle_events(struct stat_settings *settings)
{
	static const char *const details[] = {
		"L1-dcache-loads,L1-dcache-load-misses,LLC-loads,LLC-load-misses",
		("L1-icache-loads,L1-icache-load-misses,dTLB-loads,dTLB-load-misses,iTLB-loads,"
		 "iTLB-load-misses"),
		"L1-dcache-prefetches,L1-dcache-prefetch-misses",
	};
	struct event_list *event_list = &settings->plan.event_list;

	if (!event_list->events.count && !settings->counts_nothing && !has_metrics(settings))
		TRY(add_default_events(&settings->plan));
	for (size_t i = 0; i < MIN(settings->detail, ARRAY_SIZE(details)); i++)
		TRY(event_list_add(event_list, details[i]));
	if (BUILT_WITH(metrics) && has_metrics(settings))
		TRY(add_metrics(settings));
	if (settings->core_kind)
		TRY(error_wrap(event_list_keep_core(event_list, settings->core_kind), "--cputype"));
	vec_for_each(event, &event_list->events) {
		if (!settings->all_user && !settings->all_kernel)
			break;
		event->attr.flags &= ~(ATTR_EXCLUDE_USER | ATTR_EXCLUDE_KERNEL);
		event->attr.flags |= settings->all_user ? ATTR_EXCLUDE_KERNEL : ATTR_EXCLUDE_USER;
		event->levels_chosen = true;
	}
	if (settings->each_cgroup)
		return error_wrap(event_list_copy_for_cgroups(event_list, settings->each_cgroup),
				  "--for-each-cgroup");
	return settings->cgroups ? event_list_set_cgroups(event_list, settings->cgroups) : NULL;
}

static const char *describe_subject(const struct stat_plan *plan, struct buffer *out)
{
	const struct target_options *target = &plan->target;

	if (target->pids || target->tids) {
		buffer_printf(out, "%s id '%s'", target->pids ? "process" : "thread",
			      target->pids ?: target->tids);
	} else if (target->cpus) {
		buffer_printf(out, "'CPU(s) %s'", target->cpus);
	} else if (counts_whole_cpus(plan)) {
		buffer_string(out, "'system wide'");
	} else {
		for (const char *const *word = plan->command; *word; word++)
			buffer_printf(out, "%c%s", word == plan->command ? '\'' : ' ', *word);
		buffer_char(out, '\'');
	}
	return buffer_text(out);
}

/* The descriptor is ours to close, so one that was given is duplicated. */
static struct error *open_output(struct stat_settings *settings)
{
	struct stat_plan *plan = &settings->plan;
	char date[sizeof("Www Mmm dd hh:mm:ss yyyy\n")];
	time_t now = time(NULL);

	if (is_served() || !settings->output || !strcmp(settings->output, "-")) {
		int given = settings->log_fd == NO_FD ? STDERR_FILENO : (int)settings->log_fd;

		/* The desk has opened it. */
		if (is_served() && (settings->output || settings->log_fd != NO_FD))
			given = served_log_fd();
		plan->output_name = given == STDERR_FILENO ? "standard error" : "--log-fd";
		plan->fd = fcntl(given, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
		if (plan->fd >= 0 && settings->appends)
			lseek(plan->fd, 0, SEEK_END);
		return plan->fd < 0 ? error_system("descriptor %d", given) : NULL;
	}
	plan->output_name = settings->output;
	plan->fd = open(settings->output,
			O_WRONLY | O_CREAT | O_CLOEXEC | (settings->appends ? O_APPEND : O_TRUNC),
			0666);
	if (plan->fd < 0)
		return error_system("%s", settings->output);
	if (plan->style.json || plan->quiet)
		return NULL;

	AUTO_FREE char *line = xasprintf("# started on %s\n", ctime_r(&now, date) ?: "?\n");

	return write_all(plan->fd, line, strlen(line), settings->output);
}

static void settings_free(struct stat_settings *settings)
{
	event_list_free(&settings->plan.event_list);
	if (BUILT_WITH(metrics))
		metric_set_free(&settings->plan.metrics);
	vec_free(&settings->metrics.names);
	vec_free(&settings->words);
	vec_free(&settings->plan.file.command_line);
	buffer_free(&settings->subject);
	close_variable(&settings->plan.fd);
}

/* NULL if there is none. */
static const struct command *subcommand_named(const char *word)
{
	for (const struct command *const *each = stat_command.subcommands; *each; each++)
		if (!strcmp(word, (*each)->name))
			return *each;
	return NULL;
}

static struct error *count_on_board(struct remote *remote, const struct command *command,
				    struct stat_settings *settings, int argc, char **argv,
				    int *status)
{
	struct board_job job = { 0 };

	TRY(remote_parse(command, argc, argv, settings, &settings->words));
	if (command == &stat_record_command) {
		job = (struct board_job){ .receiver = { settings->output ?: DEFAULT_OUTPUT,
							!settings->output } };
		settings->output = NULL;
	} else if (settings->words.count && subcommand_named(settings->words.items[0])) {
		return error_new("--host goes after '%s'", settings->words.items[0]);
	}
	TRY(open_output(settings));
	remote->is_quiet = settings->plan.quiet;
	job.reads_our_input = settings->words.count;
	job.log_fd = settings->plan.fd;
	return remote_run(remote, command, argc, argv, job, status);
}

/* Here -o names the file of counts. */
static void settle_file(struct stat_settings *settings, int argc, char **argv)
{
	struct stat_plan *plan = &settings->plan;

	plan->file.path = settings->output
				  ?: destination_output_is_pipe() ? STANDARD_OUTPUT
								  : DEFAULT_OUTPUT;
	settings->output = NULL;
	plan->counting.keeps_cpus = true;
	plan->file.interval = plan->interval;
	plan->file.scales = plan->scales;
	vec_push(&plan->file.command_line, program_command()->name);
	vec_push(&plan->file.command_line, stat_record_command.title);
	for (int i = 1; i < argc; i++)
		vec_push(&plan->file.command_line, argv[i]);
}

static struct error *settle_and_run(struct stat_settings *settings, int *status)
{
	struct stat_plan *plan = &settings->plan;

	if (settings->words.count) {
		vec_push(&settings->words, NULL);
		plan->command = settings->words.items;
	}
	TRY(check_combination(settings));
	TRY(split_of_flags(settings->splits, &plan->counting.split));
	TRY(settle_events(settings));
	plan->file.split = plan->style.split = plan->counting.split;
	plan->target.all_threads =
		settings->splits[SPLIT_THREAD] && counts_whole_cpus(plan) && !plan->target.cpus;
	/* Most threads of a machine sleep. */
	plan->style.hides_zeros |= plan->target.all_threads;
	plan->subject = describe_subject(plan, &settings->subject);
	plan->style.shows_noise = plan->runs != 1;
	TRY(open_output(settings));
	return stat_run(plan, status);
}

/* As in perf, options may come before the subcommand's name, which is `argv[name_at]`. */
static struct error *run_subcommand(int name_at, int argc, char **argv, int *status)
{
	char *name = argv[name_at];

	memmove(argv + 2, argv + 1, (size_t)(name_at - 1) * sizeof(*argv));
	argv[1] = name;
	return subcommand_named(name)->run(argc - 1, argv + 1, status);
}

static struct error *count_as(const struct command *command, int argc, char **argv, int *status)
{
	CLEANUP(settings_free)
	struct stat_settings settings = {
		.plan = { .event_list.takes_tool_events = true,
			  .style.groups_digits = true,
			  .runs = 1,
			  .scales = true,
			  .fd = -1 },
		.log_fd = NO_FD,
	};
	struct remote remote = { 0 };

	if (remote_is_asked(command, argc, argv, &remote.options.address))
		return remote_end(&remote,
				  count_on_board(&remote, command, &settings, argc, argv, status));
	TRY(options_parse(command, argc, argv, &settings, &settings.words));

	const int first_word = argc - (int)settings.words.count;

	if (command == &stat_record_command)
		settle_file(&settings, argc, argv);
	else if (first_word < argc && strcmp(argv[first_word - 1], "--") != 0 &&
		 subcommand_named(argv[first_word]))
		return run_subcommand(first_word, argc, argv, status);
	return settle_and_run(&settings, status);
}

static struct error *run_record(int argc, char **argv, int *status)
{
	return count_as(&stat_record_command, argc, argv, status);
}

static struct error *run(int argc, char **argv, int *status)
{
	return count_as(&stat_command, argc, argv, status);
}

static const struct command stat_record_command = {
	.name = "record",
	.title = "stat record",
	.summary = "Count, and store the counts in a file too (default: perf.data)",
	.usage = "[OPTIONS] [[--] COMMAND...]",
	.options = options,
	.options_come_first = true,
	.run = run_record,
};

const struct command stat_command = {
	.name = "stat",
	.summary = "Count events in a command, in running tasks or on whole CPUs",
	.usage = "[record|report] [OPTIONS] [[--] COMMAND...]",
	.options = options,
	.options_come_first = true,
	.run = run,
	.subcommands =
		(const struct command *const[]){ &stat_record_command, &stat_report_command, NULL },
};
