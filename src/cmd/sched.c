/* afar sched: when threads ran, and how long they waited for it. */
#include "views/sched/sched.h"

#include "base/names.h"
#include "cli/reading.h"
#include "cli/terminal.h"
#include "cmd/commands.h"
#include "cmd/record_presets.h"

#define DEFAULT_STACK_DEPTH 5
#define FIELD(name) offsetof(struct sched_settings, name)

struct sched_settings {
	struct reading_settings reading;
	struct timehist_options timehist;
	struct latency_options latency;
	struct map_options map;
};

static const struct command timehist_command, sched_latency_command;

static const struct option shared_options[] = {
	{ OPTION_GROUP, .offset = FIELD(reading), .group = reading_options },
	{ OPTION_MISSING, 'D', "dump-raw-trace", .help = "use 'afar script -D'" },
	{ 0 },
};

static const struct option timehist_options[] = {
	{ OPTION_FLAG, 'w', "wakeups", FIELD(timehist.wakeups), NULL, "Show who wakes whom" },
	{ OPTION_FLAG, 'M', "migrations", FIELD(timehist.migrations), NULL,
	  "Show threads moving between CPUs" },
	{ OPTION_FLAG, 'n', "next", FIELD(timehist.next), NULL, "Show which thread runs next" },
	{ OPTION_FLAG, 0, "state", FIELD(timehist.state), NULL,
	  "Show the state in which each thread leaves, and summarise by state" },
	{ OPTION_FLAG, 0, "show-prio", FIELD(timehist.priority), NULL, "Show priorities" },
	{ OPTION_FLAG, 'P', "pre-migrations", FIELD(timehist.pre_migrations), NULL,
	  "Show how much of a delay was spent queued for another CPU" },
	{ OPTION_FLAG, 'V', "cpu-visual", FIELD(timehist.cpu_visual), NULL,
	  "Mark each line's CPU in a column of its own" },
	{ OPTION_FLAG, 0, "tod", FIELD(timehist.time_of_day), NULL,
	  "Show the date and time of day in place of seconds" },
	{ OPTION_FLAG, 'g', "call-graph", FIELD(timehist.call_graph), NULL,
	  "Show where each thread left the CPU (the default where there are stacks)" },
	{ OPTION_UNSIGNED, 0, "max-stack", FIELD(timehist.max_stack), "N",
	  "Show N frames of it, not counting inlined ones (default: 5)" },
	{ OPTION_FLAG, 's', "summary", FIELD(timehist.summary_only), NULL,
	  "Show only the totals of each thread" },
	{ OPTION_FLAG, 'S', "with-summary", FIELD(timehist.summary), NULL,
	  "Show those totals after the switches" },
	{ OPTION_STRING, 'p', "pid", FIELD(reading.profile.filter.pids), "LIST",
	  "Only these processes" },
	{ OPTION_STRING, 't', "tid", FIELD(reading.profile.filter.tids), "LIST",
	  "Only these threads" },
	{ OPTION_STRING, 'C', "cpu", FIELD(reading.profile.filter.cpus), "LIST",
	  "Only these CPUs, such as 0,2-3" },
	{ OPTION_GROUP, .offset = FIELD(reading), .group = time_options },
	{ OPTION_GROUP, .group = shared_options },
	{ OPTION_MISSING, 'I', "idle-hist" },
	{ OPTION_MISSING, 0, "prio" },
	{ 0 },
};

static const struct option latency_options[] = {
	{ OPTION_STRING, 's', "sort", FIELD(latency.sort), "KEYS",
	  "Order by avg, max, switch, runtime or pid (default: the first four)" },
	{ OPTION_FLAG, 'p', "pids", FIELD(latency.per_thread), NULL,
	  "One row for each thread, and not for each name" },
	{ OPTION_STRING, 'C', "CPU", FIELD(reading.profile.filter.cpus), "LIST",
	  "Only these CPUs, such as 0,2-3" },
	{ OPTION_GROUP, .offset = FIELD(reading), .group = time_options },
	{ OPTION_GROUP, .group = shared_options },
	{ OPTION_MISSING, 'H', "histogram" },
	{ OPTION_MISSING, 0, "hist-mode" },
	{ 0 },
};

static const struct option map_options[] = {
	{ OPTION_FLAG, 0, "compact", FIELD(map.compact), NULL,
	  "Give columns only to the CPUs that switch" },
	{ OPTION_STRING, 0, "cpus", FIELD(reading.profile.filter.cpus), "LIST",
	  "Only the switches of these CPUs, such as 0,2-3" },
	{ OPTION_GROUP, .offset = FIELD(reading), .group = time_options },
	{ OPTION_GROUP, .group = shared_options },
	{ OPTION_MISSING, 0, "color-cpus" },
	{ OPTION_MISSING, 0, "color-pids" },
	{ OPTION_MISSING, 0, "fuzzy-name" },
	{ OPTION_MISSING, 0, "task-name" },
	{ 0 },
};

static struct error *run_view(int argc, char **argv, int *status UNUSED)
{
	struct sched_settings settings = { .timehist = { .call_graph = true,
							 .max_stack = DEFAULT_STACK_DEPTH } };
	CLEANUP(reading_close) struct reading reading = { 0 };
	CLEANUP(schedule_free) struct schedule schedule = { 0 };
	const struct command *view = NULL;

	TRY(command_find(&sched_command, argv[0], &view));
	TRY(options_parse(view, argc, argv, &settings, NULL));
	settings.timehist.summary |= settings.timehist.summary_only;
	if (settings.timehist.summary_only && settings.timehist.wakeups)
		return error_new("-s prints no events, so it cannot show -w; use -S");
	TRY(reading_open(&reading, &settings.reading));
	TRY(schedule_init(&schedule, reading.profile, false));
	terminal_start_pager();
	if (view == &timehist_command)
		return sched_print_timehist(&schedule, &settings.timehist, terminal_write);
	if (view == &sched_latency_command)
		return sched_print_latency(&schedule, &settings.latency, terminal_write);
	return sched_print_map(&schedule, &settings.map, terminal_write);
}

static const struct command timehist_command = {
	.name = "timehist",
	.title = "sched timehist",
	.summary = "List each run of a thread, with its wait and its scheduling delay",
	.usage = "[OPTIONS]",
	.options = timehist_options,
	.run = run_view,
};

static const struct command sched_latency_command = {
	.name = "latency",
	.title = "sched latency",
	.summary = "Rank threads by how long they waited for a CPU",
	.usage = "[OPTIONS]",
	.options = latency_options,
	.run = run_view,
};

static const struct command map_command = {
	.name = "map",
	.title = "sched map",
	.summary = "Show which thread each CPU had, switch by switch",
	.usage = "[OPTIONS]",
	.options = map_options,
	.run = run_view,
};

static struct error *run_sched(int argc, char **argv, int *status)
{
	return command_run_subcommand(&sched_command, &(struct sched_settings){ 0 }, argc, argv,
				      status);
}

const struct command sched_command = {
	.name = "sched",
	.summary = "Show when threads ran, and how long they waited for a CPU",
	.usage = "[OPTIONS] COMMAND [ARGUMENTS]",
	.options = shared_options,
	.options_come_first = true,
	.run = run_sched,
	.missing_subcommands = NAMES("replay", "stats"),
	.subcommands = (const struct command *const[]){ &sched_record_command, &timehist_command,
							&sched_latency_command, &map_command,
							&script_command, NULL },
};
