#include "cmd/kwork_view.h"

#include "cli/reading.h"
#include "cmd/span_recording.h"
#include "views/kwork/kwork.h"

#define DEFAULT_STACK_DEPTH 5
#define FIELD(name) offsetof(struct kwork_settings, name)

struct kwork_settings {
	struct reading_settings reading;
	struct kwork_options view;
};

typedef struct error *kwork_printer(struct profile *profile, const struct kwork_options *options,
				    text_writer *write);

static const struct option shared_options[] = {
	{ OPTION_CALL, 'k', "kwork", FIELD(view.kinds), "LIST",
	  "Only these of irq, softirq and workqueue", .call = parse_kwork_option },
	{ OPTION_STRING, 'n', "name", FIELD(view.name), "NAME",
	  "Only work of this name, such as eth0, RCU or vmstat_update" },
	{ OPTION_STRING, 'C', "cpu", FIELD(reading.profile.filter.cpus), "LIST",
	  "Only these CPUs, such as 0,2-3" },
	{ OPTION_GROUP, .offset = FIELD(reading), .group = time_options },
	{ OPTION_GROUP, .offset = FIELD(reading), .group = reading_options },
	{ OPTION_MISSING, 'D', "dump-raw-trace", .help = "use 'afar script -D'" },
	{ OPTION_MISSING, 'b', "use-bpf", .help = "record with 'afar kwork record'" },
	{ 0 },
};

static const struct option report_options[] = {
	{ OPTION_STRING, 's', "sort", FIELD(view.sort), "KEYS",
	  "Order by runtime, max or count (default: all three)" },
	{ OPTION_FLAG, 'S', "with-summary", FIELD(view.summary), NULL, "Show the totals too" },
	{ OPTION_GROUP, .group = shared_options },
	{ 0 },
};

static const struct option latency_options[] = {
	{ OPTION_STRING, 's', "sort", FIELD(view.sort), "KEYS",
	  "Order by avg, max or count (default: all three)" },
	{ OPTION_GROUP, .group = shared_options },
	{ 0 },
};

static const struct option timehist_options[] = {
	{ OPTION_FLAG, 'g', "call-graph", FIELD(view.call_graph), NULL,
	  "Show the stack at the start of each run" },
	{ OPTION_UNSIGNED, 0, "max-stack", FIELD(view.max_stack), "N",
	  "Show N frames of the kernel, and N of the program (default: 5)" },
	{ OPTION_STRING, 'k', "vmlinux", FIELD(reading.profile.paths.vmlinux), "FILE",
	  "The recorded machine's kernel, with symbols" },
	{ OPTION_GROUP, .group = shared_options },
	{ 0 },
};

static struct error *run_view(const struct command *view, kwork_printer *print, int argc,
			      char **argv)
{
	struct kwork_settings settings = { .view.max_stack = DEFAULT_STACK_DEPTH };
	CLEANUP(reading_close) struct reading reading = { 0 };

	TRY(options_parse(view, argc, argv, &settings, NULL));
	settings.view.kinds = settings.view.kinds ?: KERNEL_WORK_KINDS;
	TRY(reading_open(&reading, &settings.reading));
	terminal_start_pager();
	return print(reading.profile, &settings.view, terminal_write);
}

static struct error *run_report(int argc, char **argv, int *status UNUSED)
{
	return run_view(&kwork_report_command, kwork_print_runtimes, argc, argv);
}

static struct error *run_latency(int argc, char **argv, int *status UNUSED)
{
	return run_view(&kwork_latency_command, kwork_print_delays, argc, argv);
}

static struct error *run_timehist(int argc, char **argv, int *status UNUSED)
{
	return run_view(&kwork_timehist_command, kwork_print_timehist, argc, argv);
}

const struct command kwork_report_command = {
	.name = "report",
	.title = "kwork report",
	.summary = "Rank kernel work by how long it ran on each CPU",
	.usage = "[OPTIONS]",
	.options = report_options,
	.run = run_report,
};

const struct command kwork_latency_command = {
	.name = "latency",
	.title = "kwork latency",
	.summary = "Rank softirqs and work items by how long they waited to run",
	.usage = "[OPTIONS]",
	.options = latency_options,
	.run = run_latency,
};

const struct command kwork_timehist_command = {
	.name = "timehist",
	.title = "kwork timehist",
	.summary = "List each run of kernel work, with its delay",
	.usage = "[OPTIONS]",
	.options = timehist_options,
	.run = run_timehist,
};
