/* afar kwork, and afar kwork record. */
#include "base/names.h"
#include "cmd/commands.h"
#include "cmd/kwork_view.h"
#include "cmd/record.h"
#include "cmd/span_recording.h"

#define KINDS_HELP "Only these of irq, softirq and workqueue"

struct kwork_record_settings {
	struct record_settings record;
	unsigned kinds;
};

/* What may stand before the name of a subcommand. */
struct kwork_prefix {
	const char *kinds;
	bool force, verbose;
};

static const struct command kwork_record_command;

static struct error *prepare(struct record_settings *record)
{
	unsigned kinds = ((struct kwork_record_settings *)record)->kinds ?: KERNEL_WORK_KINDS;
	const struct target_options *target = &record->target;

	if (!target->all_cpus || target->pids || target->tids || target->user)
		return error_new(
			"kernel work belongs to no task, so it is recorded on whole CPUs; for "
			"the interrupts that hit some tasks, use 'afar latency record --irq'");
	TRY(add_kernel_work_events(record, kinds, true));
	return settle_for_pairing(record, kinds & 1u << SPAN_WORKQUEUE);
}

static struct error *run_record(int argc, char **argv, int *status)
{
	struct kwork_record_settings settings = { .record.target.all_cpus = true };

	return record_as(&kwork_record_command, &settings.record, prepare, argc, argv, status);
}

static const struct option recording_options[] = {
	{ OPTION_CALL, 0, "kwork", offsetof(struct kwork_record_settings, kinds), "LIST",
	  KINDS_HELP, .call = parse_kwork_option },
	{ OPTION_GROUP, .group = record_options },
	{ 0 },
};

static const struct command kwork_record_command = {
	.name = "record",
	.title = "kwork record",
	.summary = "Record interrupts, softirqs and work queues on all CPUs",
	.usage = "[OPTIONS] [--] [COMMAND...]",
	.options = recording_options,
	.options_come_first = true,
	.run = run_record,
};

/* As in perf, -k is a clock after `record` and a kernel after `timehist`, so it is spelled out. */
static struct error *run_kwork(int argc, char **argv, int *status)
{
	struct kwork_prefix prefix = { 0 };
	const struct command *command = NULL;
	AUTO_FREE string_list words = { 0 };
	AUTO_FREE string_list passed = { 0 };

	TRY(options_parse(&kwork_command, argc, argv, &prefix, &words));
	if (!words.count)
		return error_new("kwork needs a command; see 'afar help kwork'");
	if (!BUILT_WITH(span_views))
		TRY(refuse_view_on_board(&kwork_command, words.items[0]));
	TRY(command_find(&kwork_command, words.items[0], &command));
	vec_push(&passed, words.items[0]);
	if (prefix.kinds) {
		vec_push(&passed, "--kwork");
		vec_push(&passed, prefix.kinds);
	}
	if (prefix.force)
		vec_push(&passed, "--force");
	if (prefix.verbose)
		vec_push(&passed, "--verbose");
	for (size_t i = 1; i < words.count; i++)
		vec_push(&passed, words.items[i]);
	vec_push(&passed, NULL);
	return command->run((int)passed.count - 1, (char **)passed.items, status);
}

static const struct option prefix_options[] = {
	{ OPTION_STRING, 'k', "kwork", offsetof(struct kwork_prefix, kinds), "LIST", KINDS_HELP },
	{ OPTION_FLAG, 'f', "force", offsetof(struct kwork_prefix, force), NULL,
	  "Read a recording that another user owns" },
	{ OPTION_FLAG, 'v', "verbose", offsetof(struct kwork_prefix, verbose), NULL,
	  "Passed on to the command" },
	{ OPTION_MISSING, 'D', "dump-raw-trace", .help = "use 'afar script -D'" },
	{ 0 },
};

const struct command kwork_command = {
	.name = "kwork",
	.summary = "Show how long interrupts, softirqs and work items ran and waited",
	.usage = "[OPTIONS] COMMAND [ARGUMENTS]",
	.options = prefix_options,
	.options_come_first = true,
	.run = run_kwork,
	.missing_subcommands = NAMES("top"),
	.subcommands =
		(const struct command *const[]){
			&kwork_record_command,
			BUILT_WITH(span_views) ? &kwork_report_command : NULL,
			BUILT_WITH(span_views) ? &kwork_latency_command : NULL,
			BUILT_WITH(span_views) ? &kwork_timehist_command : NULL, NULL },
};
