/* afar timechart: the scheduler's history as a picture. */
#include "views/sched/timechart.h"

#include "base/atomic_file.h"
#include "cli/reading.h"
#include "cli/terminal.h"
#include "cmd/commands.h"
#include "cmd/record_presets.h"

#define DEFAULT_WIDTH 1200
#define NARROWEST 500
#define WIDEST 30000
#define FIELD(name) offsetof(struct timechart_settings, name)

struct timechart_settings {
	struct reading_settings reading;
	struct timechart_options chart;
	const char *output;
};

static const struct option options[] = {
	{ OPTION_STRING, 'o', "output", FIELD(output), "FILE",
	  "Where the SVG goes, or - for standard output (default: output.svg)" },
	{ OPTION_UNSIGNED, 'w', "width", FIELD(chart.width), "PIXELS",
	  "The width of the page (default: 1200)" },
	{ OPTION_LIST, 'p', "process", FIELD(chart.processes), "NAME|ID",
	  "Give rows only to the tasks with this name, pid or tid. May be repeated" },
	{ OPTION_FLAG, 'P', "power-only", FIELD(chart.power_only), NULL, "Leave out the tasks" },
	{ OPTION_FLAG, 'T', "tasks-only", FIELD(chart.tasks_only), NULL,
	  "Leave out idle states and frequencies" },
	{ OPTION_GROUP, .offset = FIELD(reading), .group = time_options },
	{ OPTION_GROUP, .offset = FIELD(reading), .group = reading_options },
	{ OPTION_MISSING, 'n', "proc-num", .help = "every task gets a row" },
	{ OPTION_MISSING, 't', "topology" },
	{ OPTION_MISSING, 0, "highlight" },
	{ OPTION_MISSING, 0, "io-merge-dist" },
	{ OPTION_MISSING, 0, "io-min-time" },
	{ OPTION_MISSING, 0, "io-skip-eagain" },
	{ 0 },
};

static struct error *check_options(const struct timechart_options *chart)
{
	if (chart->width < NARROWEST || chart->width > WIDEST)
		return error_new("--width: %u is not from %d to %d", chart->width, NARROWEST,
				 WIDEST);
	if (chart->power_only && (chart->tasks_only || chart->processes.count))
		return error_new("-P leaves out the tasks, so it cannot go with -T or -p");
	return NULL;
}

static struct error *draw(const struct timechart_settings *settings)
{
	CLEANUP(reading_close) struct reading reading = { 0 };
	CLEANUP(schedule_free) struct schedule schedule = { 0 };
	CLEANUP(timeline_free) struct timeline timeline = { 0 };
	CLEANUP(atomic_file_free) struct atomic_file svg = { 0 };

	TRY(check_options(&settings->chart));
	TRY(reading_check_output(&settings->reading, settings->output));
	TRY(reading_open(&reading, &settings->reading));
	TRY(schedule_init(&schedule, reading.profile, true));
	TRY(timeline_build(&timeline, &schedule, timechart_plot_width(&settings->chart)));
	TRY(atomic_file_open_for(&svg, settings->output, reading.profile->recording));
	TRY(timechart_draw(&timeline, &settings->chart, &svg.text));
	TRY(atomic_file_publish(&svg));
	if (svg.target)
		terminal_say("wrote %.3f seconds to %s",
			     (double)(timeline.end - timeline.start) / NS_PER_SECOND,
			     settings->output);
	return NULL;
}

static struct error *run(int argc, char **argv, int *status)
{
	if (argc > 1 && !strcmp(argv[1], timechart_record_command.name))
		return timechart_record_command.run(argc - 1, argv + 1, status);

	struct timechart_settings settings = { .chart.width = DEFAULT_WIDTH,
					       .output = "output.svg" };
	struct error *error =
		options_parse(&timechart_command, argc, argv, &settings, NULL) ?: draw(&settings);

	vec_free(&settings.chart.processes);
	return error;
}

const struct command timechart_command = {
	.name = "timechart",
	.summary = "Draw what each CPU and task was doing, as SVG",
	.usage = "[OPTIONS] | record [ARGUMENTS]",
	.options = options,
	.run = run,
	.subcommands = (const struct command *const[]){ &timechart_record_command, NULL },
};
