/* `afar doctor`: why names and frames are missing, or whether this machine can record. */
#include "views/doctor/doctor.h"

#include <unistd.h>

#include "cli/reading.h"
#include "cli/remote.h"
#include "cli/terminal.h"
#include "cmd/commands.h"
#include "remote/served.h"

/* Not 1, which is for errors, so that CI can tell a poor profile from a broken command. */
#define STATUS_UNWELL 2
#define NO_MINIMUM (-1)

struct doctor_settings {
	struct reading_settings reading;
	bool json, machine, verbose;
	double min_named, min_complete;
	unsigned max_stack;
};

static struct error *parse_percent(void *field, const char *value)
{
	char *end;
	double percent = strtod(value, &end);

	if (end == value || end[*end == '%'] || !(percent >= 0 && percent <= 100))
		return error_new("'%s' is not a percentage from 0 to 100", value);
	*(double *)field = percent;
	return NULL;
}

#define FIELD(name) offsetof(struct doctor_settings, name)

static const struct option options[] = {
	{ OPTION_FLAG, 0, "json", FIELD(json), NULL, "Print JSON" },
	{ OPTION_CALL, 0, "min-named", FIELD(min_named), "PCT",
	  "Exit with 2 unless so many percent of the samples have a name", .call = parse_percent },
	{ OPTION_CALL, 0, "min-complete", FIELD(min_complete), "PCT",
	  "Exit with 2 unless so many percent of the stacks are complete", .call = parse_percent },
	{ OPTION_UNSIGNED, 0, "max-stack", FIELD(max_stack), "N",
	  "Follow stacks for only N frames" },
	{ OPTION_FLAG, 'v', "verbose", FIELD(verbose), NULL,
	  "Show the paths tried for every file" },
	{ OPTION_FLAG, 0, "machine", FIELD(machine), NULL,
	  "Check whether this machine can record, as happens when there is no recording" },
	{ OPTION_GROUP, .offset = FIELD(reading), .group = finding_options },
	{ OPTION_GROUP, .offset = FIELD(reading), .group = store_options },
	{ OPTION_GROUP, .group = remote_options },
	{ 0 },
};

static struct error *check_machine(const struct doctor_settings *settings, int *status)
{
	CLEANUP(preflight_free) struct preflight preflight;
	CLEANUP(buffer_free) struct buffer text = { 0 };

	preflight_check(&preflight);
	(settings->json ? preflight_print_json : preflight_print)(&preflight, &text);
	*status = preflight.can_record ? 0 : STATUS_UNWELL;
	return terminal_write(&text);
}

static bool falls_short(const char *flag, double minimum, u64 part, u64 whole, const char *what)
{
	if (percent_of(part, whole) >= minimum)
		return false;
	terminal_say("%" PRIu64 " of %" PRIu64 " %s, which is below %s %g", part, whole, what, flag,
		     minimum);
	return true;
}

static struct error *check_recording(struct doctor_settings *settings, int *status)
{
	CLEANUP(reading_close) struct reading reading = { 0 };
	CLEANUP(diagnosis_free) struct diagnosis diagnosis = { 0 };
	CLEANUP(buffer_free) struct buffer text = { 0 };

	TRY(reading_open(&reading, &settings->reading));
	TRY(diagnose(reading.profile, settings->max_stack, &diagnosis));
	if (settings->json)
		diagnosis_print_json(&diagnosis, &text);
	else
		diagnosis_print(&diagnosis, settings->verbose, &text);
	if (falls_short("--min-named", settings->min_named, diagnosis.named, diagnosis.samples,
			"samples have a name"))
		*status = STATUS_UNWELL;
	if (falls_short("--min-complete", settings->min_complete,
			diagnosis.verdicts[VERDICT_COMPLETE], diagnosis.stacks,
			"stacks are complete"))
		*status = STATUS_UNWELL;
	if (!settings->json && !*status)
		terminal_start_pager();
	return terminal_write(&text);
}

static bool speaks_of_recording(const struct doctor_settings *settings)
{
	const struct search_paths *paths = &settings->reading.profile.paths;

	return settings->reading.input || store_question_selects(&settings->reading.question) ||
	       settings->min_named != NO_MINIMUM || settings->min_complete != NO_MINIMUM ||
	       settings->max_stack || settings->verbose || paths->symfs || paths->kallsyms ||
	       paths->vmlinux || paths->debug_dirs.count;
}

static struct error *run(int argc, char **argv, int *status)
{
	struct doctor_settings settings = { .min_named = NO_MINIMUM,
					    .min_complete = NO_MINIMUM,
					    .reading.profile.off_cpu = OFF_CPU_NEVER,
					    .reading.takes_stores = true };
	struct remote remote = { 0 };

	if (remote_is_asked(&doctor_command, argc, argv, &remote.options.address))
		return remote_end(&remote, remote_run(&remote, &doctor_command, argc, argv,
						      (struct board_job){ 0 }, status));
	TRY(options_parse(&doctor_command, argc, argv, &settings, NULL));
	settings.machine |= is_served();
	if (settings.max_stack > LARGEST_MAX_STACK)
		return error_new("--max-stack: the limit is %d", LARGEST_MAX_STACK);
	if (settings.machine && speaks_of_recording(&settings))
		return error_new("%s goes only with --json",
				 is_served() ? "checking a board" : "--machine");
	if (settings.machine || (!speaks_of_recording(&settings) && access(DEFAULT_INPUT, F_OK)))
		return check_machine(&settings, status);
	/* In CI standard input is often an empty pipe, so a pipe is read only with -i -. */
	settings.reading.input = settings.reading.input ?: DEFAULT_INPUT;
	return check_recording(&settings, status);
}

const struct command doctor_command = {
	.name = "doctor",
	.summary = "Explain unknown names and cut stacks, or check that this machine can record",
	.usage = "[OPTIONS]",
	.options = options,
	.run = run,
};
