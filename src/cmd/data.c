/* `afar data convert`: a recording in the JSON form that perf gives it. */
#include <sys/stat.h>

#include "cli/reading.h"
#include "cmd/commands.h"
#include "views/convert/to_json.h"

#define FIELD(name) offsetof(struct convert_settings, name)

struct convert_settings {
	struct reading_settings reading;
	const char *json;
};

static const struct command convert_command;

static const struct option options[] = {
	{ OPTION_STRING, 0, "to-json", FIELD(json), "FILE",
	  "Where the JSON goes, or - for standard output" },
	{ OPTION_FLAG, 'f', "force", FIELD(reading.force), NULL,
	  "Replace that file, and read a recording that another user left in a folder open to "
	  "all" },
	{ OPTION_GROUP, .offset = FIELD(reading), .group = reading_options },
	{ OPTION_GROUP, .offset = FIELD(reading), .group = time_options },
	{ OPTION_MISSING, 0, "to-ctf" },
	{ OPTION_MISSING, 0, "all" },
	{ OPTION_MISSING, 0, "tod", .help = "'afar export -o FILE.jsonl' has times of day" },
	{ 0 },
};

static struct error *run_convert(int argc, char **argv, int *status UNUSED)
{
	struct convert_settings settings = { .reading.profile.off_cpu = OFF_CPU_NEVER };
	CLEANUP(reading_close) struct reading reading = { 0 };
	CLEANUP(atomic_file_free) struct atomic_file output = { 0 };
	struct stat existing;
	u64 samples = 0;

	TRY(options_parse(&convert_command, argc, argv, &settings, NULL));
	if (!settings.json)
		return error_new("name the file to write with --to-json");
	TRY(reading_check_output(&settings.reading, settings.json));
	if (!settings.reading.force && !stat(settings.json, &existing) && S_ISREG(existing.st_mode))
		return error_new("%s: is there already; use -f to replace it", settings.json);
	TRY(reading_open(&reading, &settings.reading));
	TRY(atomic_file_open_for(&output, settings.json, reading.profile->recording));
	TRY(convert_to_json(reading.profile, &output, &samples));
	TRY(atomic_file_publish(&output));
	if (output.target)
		terminal_say("wrote %s (%" PRIu64 " samples)", settings.json, samples);
	return NULL;
}

static const struct command convert_command = {
	.name = "convert",
	.title = "data convert",
	.summary = "Write every sample, with its stack, as perf's JSON",
	.usage = "--to-json FILE [OPTIONS]",
	.options = options,
	.run = run_convert,
};

static struct error *run(int argc, char **argv, int *status)
{
	return command_run_subcommand(&data_command, &(struct convert_settings){ 0 }, argc, argv,
				      status);
}

const struct command data_command = {
	.name = "data",
	.summary = "Convert a recording to JSON",
	.usage = "[OPTIONS] COMMAND [ARGUMENTS]",
	.options = options,
	.options_come_first = true,
	.run = run,
	.subcommands = (const struct command *const[]){ &convert_command, NULL },
};
