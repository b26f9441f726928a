/* afar lock: which locks threads waited for, and who held them. */
#include "views/lock/lock.h"
#include "base/names.h"
#include "cli/reading.h"
#include "cli/terminal.h"
#include "cmd/commands.h"
#include "cmd/record_presets.h"
#include "views/lock/lock_report.h"

#define DEFAULT_STACK_DEPTH 8
#define FIELD(name) offsetof(struct lock_settings, name)

struct lock_settings {
	struct reading_settings reading;
	struct contention_options contention;
	struct contention_style style;
	enum lock_order order;
	struct lock_report_style report;
};

static const struct command contention_command, lock_report_command;

static struct error *parse_order(void *field, const char *value)
{
	static const char *const names[] = {
		[BY_TOTAL_WAIT] = "wait_total", [BY_WAIT_COUNT] = "contended",
		[BY_LONGEST_WAIT] = "wait_max", [BY_SHORTEST_WAIT] = "wait_min",
		[BY_MEAN_WAIT] = "avg_wait",    NULL,
	};

	*(enum lock_order *)field = name_index(value, names);
	if (is_among(value, names))
		return NULL;
	return error_new("'%s' is none of wait_total, contended, wait_max, wait_min and avg_wait",
			 value);
}

static const struct option shared_options[] = {
	{ OPTION_FLAG, 'q', "quiet", FIELD(reading.quiet), NULL, "Print no warnings" },
	{ OPTION_GROUP, .offset = FIELD(reading), .group = reading_options },
	{ OPTION_MISSING, 'D', "dump-raw-trace", .help = "use 'afar script -D'" },
	{ OPTION_MISSING, 0, "output" },
	{ 0 },
};

#define RECORD_FIRST "afar measures with 'afar lock record', and needs no BPF"

static const struct option contention_options[] = {
	{ OPTION_CALL, 'k', "key", FIELD(order), "KEY",
	  "Order by wait_total (the default), contended, wait_max, wait_min or avg_wait",
	  .call = parse_order },
	{ OPTION_UNSIGNED, 'E', "entries", FIELD(style.entries), "N",
	  "Show the first N rows of each table" },
	{ OPTION_FLAG, 't', "threads", FIELD(contention.by_thread), NULL,
	  "One row for each thread that waited" },
	{ OPTION_FLAG, 'l', "lock-addr", FIELD(contention.by_address), NULL,
	  "One row for each kernel lock, and not for each caller" },
	{ OPTION_UNSIGNED, 0, "max-stack", FIELD(contention.stack_depth), "N",
	  "Tell stacks apart by their innermost N functions (default: 8)" },
	{ OPTION_COUNT, 'v', "verbose", FIELD(reading.verbose), NULL,
	  "Show every stack, and those of kernel locks" },
	{ OPTION_STRING, 'p', "pid", FIELD(reading.profile.filter.pids), "LIST",
	  "Only the waits of these processes" },
	{ OPTION_STRING, 0, "tid", FIELD(reading.profile.filter.tids), "LIST",
	  "Only the waits of these threads" },
	{ OPTION_STRING, 'C', "cpu", FIELD(reading.profile.filter.cpus), "LIST",
	  "Only the waits that began on these CPUs" },
	{ OPTION_GROUP, .offset = FIELD(reading), .group = time_options },
	{ OPTION_GROUP, .group = shared_options },
	{ OPTION_MISSING, 'a', "all-cpus", .help = RECORD_FIRST },
	{ OPTION_MISSING, 'b', "use-bpf", .help = RECORD_FIRST },
	{ OPTION_MISSING, 'F', "field" },
	{ OPTION_MISSING, 'G', "cgroup-filter" },
	{ OPTION_MISSING, 'J', "inject-delay" },
	{ OPTION_MISSING, 'L', "lock-filter" },
	{ OPTION_MISSING, 'M', "map-nr-entries" },
	{ OPTION_MISSING, 'o', "lock-owner", .help = "the holders of user locks are always shown" },
	{ OPTION_MISSING, 'S', "callstack-filter" },
	{ OPTION_MISSING, 'x', "field-separator" },
	{ OPTION_MISSING, 'Y', "type-filter" },
	{ OPTION_MISSING, 0, "lock-cgroup" },
	{ OPTION_MISSING, 0, "stack-skip" },
	{ 0 },
};

static struct error *run_contention(int argc, char **argv, int *status UNUSED)
{
	struct lock_settings settings = { .contention.stack_depth = DEFAULT_STACK_DEPTH };
	CLEANUP(reading_close) struct reading reading = { 0 };
	CLEANUP(lock_table_free) struct lock_table table = { 0 };
	CLEANUP(buffer_free) struct buffer text = { 0 };

	TRY(options_parse(&contention_command, argc, argv, &settings, NULL));
	if (settings.contention.by_thread && settings.contention.by_address)
		return error_new("-t and -l cannot be used together");
	if (!settings.contention.stack_depth)
		return error_new("--max-stack: a stack needs at least one function");
	settings.style.verbose = settings.reading.verbose;
	TRY(reading_open(&reading, &settings.reading));
	TRY(contention_measure(reading.profile, &settings.contention, &table));
	lock_table_sort(&table, settings.order);
	contention_print(&table, &settings.contention, &settings.style, &text);
	terminal_start_pager();
	return terminal_write(&text);
}

static const struct command contention_command = {
	.name = "contention",
	.title = "lock contention",
	.summary = "Rank locks by how long threads waited for them",
	.usage = "[OPTIONS]",
	.options = contention_options,
	.run = run_contention,
};

static const struct option report_options[] = {
	{ OPTION_STRING, 'k', "key", FIELD(report.key), "KEYS",
	  "Order by acquired (the default), contended, avg_wait, wait_total, wait_max or "
	  "wait_min" },
	{ OPTION_STRING, 'F', "field", FIELD(report.fields), "KEYS", "Show only these of them" },
	{ OPTION_UNSIGNED, 'E', "entries", FIELD(report.entries), "N", "Show the first N rows" },
	{ OPTION_FLAG, 't', "threads", FIELD(report.by_thread), NULL,
	  "One row for each thread that waited" },
	{ OPTION_GROUP, .offset = FIELD(reading), .group = time_options },
	{ OPTION_GROUP, .group = shared_options },
	{ OPTION_MISSING, 'c', "combine-locks" },
	{ 0 },
};

static struct error *run_report(int argc, char **argv, int *status UNUSED)
{
	struct lock_settings settings = { .contention.stack_depth = DEFAULT_STACK_DEPTH };
	CLEANUP(reading_close) struct reading reading = { 0 };
	CLEANUP(lock_table_free) struct lock_table table = { 0 };
	CLEANUP(buffer_free) struct buffer text = { 0 };

	TRY(options_parse(&lock_report_command, argc, argv, &settings, NULL));
	TRY(lock_report_check(&settings.report));
	settings.contention.by_thread = settings.report.by_thread;
	settings.contention.by_address = !settings.report.by_thread;
	settings.report.no_heading = settings.reading.quiet;
	TRY(reading_open(&reading, &settings.reading));
	TRY(contention_measure(reading.profile, &settings.contention, &table));
	lock_report_print(&table, &settings.report, &text);
	terminal_start_pager();
	return terminal_write(&text);
}

static const struct command lock_report_command = {
	.name = "report",
	.title = "lock report",
	.summary = "List the locks that threads waited for, one a line",
	.usage = "[OPTIONS]",
	.options = report_options,
	.run = run_report,
};

static struct error *run_lock(int argc, char **argv, int *status)
{
	return command_run_subcommand(&lock_command, &(struct lock_settings){ 0 }, argc, argv,
				      status);
}

const struct command lock_command = {
	.name = "lock",
	.summary = "Show which locks threads waited for, and who held them",
	.usage = "[OPTIONS] COMMAND [ARGUMENTS]",
	.options = shared_options,
	.options_come_first = true,
	.run = run_lock,
	.missing_subcommands = NAMES("info", BUILT_WITH(lock_report) ? NULL : "report"),
	.subcommands =
		(const struct command *const[]){
			&lock_record_command, &contention_command, &script_command,
			BUILT_WITH(lock_report) ? &lock_report_command : NULL, NULL },
};
