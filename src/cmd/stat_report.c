/* afar stat report: prints the counts that `stat record` stored. */
#include "cmd/stat_report.h"

#include <sys/stat.h>
#include <unistd.h>

#include "base/built_with.h"
#include "cli/reading.h"
#include "perfdata/opening.h"
#include "views/stat/count_reader.h"

#define FIELD(name) offsetof(struct stat_report_settings, name)
#define SUM_CPUS "sum the lines of -A"

struct stat_report_settings {
	const char *input;
	struct stat_style style;
	bool splits[SPLIT_THREAD + 1];
};

struct error *parse_separator_option(void *field, const char *value)
{
	*(const char **)field = strcmp(value, "\\t") ? value : "\t";
	return *value ? NULL : error_new("the separator cannot be empty");
}

struct error *split_of_flags(const bool *splits, enum count_split *chosen)
{
	for (enum count_split split = SPLIT_CPU; split <= SPLIT_THREAD; split++) {
		if (splits[split] && *chosen)
			return error_new("-A and the --per-* options exclude each other");
		if (splits[split])
			*chosen = split;
	}
	return NULL;
}

static const struct option options[] = {
	{ OPTION_CALL, 'i', "input", FIELD(input), "FILE",
	  "What to read (default: standard input if that is a pipe, else perf.data)",
	  .call = parse_only_input_option },
	{ OPTION_FLAG, 'A', "no-aggr", FIELD(splits[SPLIT_CPU]), NULL, "A line for each CPU" },
	{ OPTION_FLAG, 0, "per-core", FIELD(splits[SPLIT_CORE]), NULL, "A line for each core" },
	{ OPTION_FLAG, 0, "per-die", FIELD(splits[SPLIT_DIE]), NULL, "A line for each die" },
	{ OPTION_FLAG, 0, "per-socket", FIELD(splits[SPLIT_SOCKET]), NULL,
	  "A line for each socket" },
	{ OPTION_FLAG, 0, "per-thread", FIELD(splits[SPLIT_THREAD]), NULL,
	  "A line for each thread" },
	{ OPTION_CALL, 'x', "field-separator", FIELD(style.separator), "TEXT",
	  "Print fields with TEXT between them", .call = parse_separator_option },
	{ OPTION_FLAG, 'j', "json-output", FIELD(style.json), NULL,
	  "Print a JSON object for each count" },
	{ OPTION_FLAG, 'B', "big-num", FIELD(style.groups_digits), NULL,
	  "Group digits as the locale does (the default)" },
	{ OPTION_MISSING, 0, "per-cache", .help = SUM_CPUS },
	{ OPTION_MISSING, 0, "per-cluster", .help = SUM_CPUS },
	{ OPTION_MISSING, 0, "per-node", .help = SUM_CPUS },
	{ 0 },
};

static const char *default_input(void)
{
	struct stat status;

	return !fstat(STDIN_FILENO, &status) && S_ISFIFO(status.st_mode) ? "-" : DEFAULT_INPUT;
}

static struct error *run(int argc, char **argv, int *status UNUSED)
{
	struct stat_report_settings settings = { .style.groups_digits = true };
	CLEANUP(warnings_free) struct warnings warnings = { 0 };
	struct recording *recording;

	if (!BUILT_WITH(stat_report))
		return error_new("a board build has no 'stat report'; read the file at the desk");
	TRY(options_parse(&stat_report_command, argc, argv, &settings, NULL));
	if (settings.style.json && settings.style.separator)
		return error_new("-x and -j exclude each other");
	TRY(split_of_flags(settings.splits, &settings.style.split));
	TRY(recording_open(settings.input ?: default_input(), &warnings, &recording));

	struct error *error = stat_report(recording, settings.style, STDERR_FILENO);

	recording_close(recording);
	terminal_say_warnings(&warnings);
	return error;
}

const struct command stat_report_command = {
	.name = "report",
	.title = "stat report",
	.summary = "Print the counts of a file from 'stat record'",
	.usage = "[OPTIONS]",
	.options = options,
	.run = run,
};
