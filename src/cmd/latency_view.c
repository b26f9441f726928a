#include "cmd/latency_view.h"

#include "base/text.h"
#include "cli/reading.h"
#include "cmd/span_recording.h"
#include "views/latency/latency.h"

#define DEFAULT_SLOWEST 3
#define DEFAULT_STACK_DEPTH 6
#define FIELD(name) offsetof(struct latency_settings, name)

struct latency_settings {
	struct reading_settings reading;
	struct span_report_options report;
	bool wants[SPAN_KINDS];
};

static struct error *parse_explain_option(void *field, const char *value)
{
	u64 number = 1;

	if (value &&
	    (!text_to_u64(value + (*value == '#'), &number) || !number || number > UINT32_MAX))
		return error_new("'%s' is not the number of a span in the report", value);
	*(unsigned *)field = (unsigned)number;
	return NULL;
}

static const struct option report_options[] = {
	{ OPTION_CALL, 0, "explain", FIELD(report.explained), "N",
	  "Show what the thread did during the span that the report numbers N (default: 1)",
	  .value_is_optional = true, .call = parse_explain_option },
	{ OPTION_FLAG, 0, "functions", FIELD(wants[SPAN_FUNCTION]), NULL,
	  "Show calls of functions (default: every kind that was recorded)" },
	{ OPTION_FLAG, 0, "syscalls", FIELD(wants[SPAN_SYSCALL]), NULL, "Show system calls" },
	{ OPTION_FLAG, 0, "block", FIELD(wants[SPAN_BLOCK]), NULL, "Show disk requests" },
	{ OPTION_FLAG, 0, "wakeups", FIELD(wants[SPAN_WAKEUP]), NULL, "Show wake-ups" },
	{ OPTION_FLAG, 0, "irq", FIELD(wants[SPAN_IRQ]), NULL, "Show interrupts and softirqs" },
	{ OPTION_FLAG, 0, "workqueue", FIELD(wants[SPAN_WORKQUEUE]), NULL,
	  "Show the work items in a recording by 'afar kwork record'" },
	{ OPTION_STRING, 'n', "name", FIELD(report.name), "PATTERN",
	  "Only spans with such a name, as in 'read*'" },
	{ OPTION_UNSIGNED, 0, "slowest", FIELD(report.slowest), "N",
	  "List the N slowest of each kind (default: 3)" },
	{ OPTION_UNSIGNED, 0, "max-stack", FIELD(report.max_stack), "N",
	  "Show N frames of the kernel, and N of the program (default: 6)" },
	{ OPTION_STRING, 'c', "comms", FIELD(reading.profile.filter.comms), "LIST",
	  "Only threads with these names" },
	{ OPTION_STRING, 'p', "pid", FIELD(reading.profile.filter.pids), "LIST",
	  "Only these processes" },
	{ OPTION_STRING, 't', "tid", FIELD(reading.profile.filter.tids), "LIST",
	  "Only these threads" },
	{ OPTION_STRING, 'C', "cpu", FIELD(reading.profile.filter.cpus), "LIST",
	  "Only these CPUs, such as 0,2-3" },
	{ OPTION_GROUP, .offset = FIELD(reading), .group = time_options },
	{ OPTION_GROUP, .offset = FIELD(reading), .group = reading_options },
	{ 0 },
};

static struct error *run_report(int argc, char **argv, int *status UNUSED)
{
	struct latency_settings settings = { .report = { .slowest = DEFAULT_SLOWEST,
							 .max_stack = DEFAULT_STACK_DEPTH } };
	CLEANUP(reading_close) struct reading reading = { 0 };

	TRY(options_parse(&latency_report_command, argc, argv, &settings, NULL));
	settings.wants[SPAN_SOFTIRQ] = settings.wants[SPAN_IRQ];
	for (enum span_kind kind = 0; kind < SPAN_KINDS; kind++)
		settings.report.kinds |= (unsigned)settings.wants[kind] << kind;
	settings.report.kinds = settings.report.kinds ?: ALL_SPAN_KINDS;
	TRY(reading_open(&reading, &settings.reading));
	terminal_start_pager();
	return latency_print(reading.profile, &settings.report, terminal_write);
}

const struct command latency_report_command = {
	.name = "report",
	.title = "latency report",
	.summary = "Show how long each kind took and which were slowest, or explain one",
	.usage = "[OPTIONS]",
	.options = report_options,
	.run = run_report,
};
