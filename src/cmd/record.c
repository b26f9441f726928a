#include <sys/stat.h>
#include <unistd.h>

#include "cli/terminal.h"
#include "cmd/commands.h"
#include "cmd/record.h"
#include "finder/cache_store.h"

#define DEFAULT_OUTPUT "perf.data"

static void free_settings(struct record_settings *settings)
{
	event_list_free(&settings->event_list);
	vec_free(&settings->toggles);
	vec_free(&settings->recorder.command_line);
}

static bool writes_to_pipe(void)
{
	struct stat status;

	return !fstat(STDOUT_FILENO, &status) && S_ISFIFO(status.st_mode);
}

static struct error *settle_output(struct record_settings *settings)
{
	bool switches = settings->switching.is_on;

	if (settings->most_files && !switches)
		return error_new("--switch-max-files needs --switch-output");
	settings->timestamp_in_name |= switches;
	settings->recorder.switches = switches;
	if (settings->output && !strcmp(settings->output, "/dev/stdout"))
		settings->output = STANDARD_OUTPUT;
	if (!settings->output)
		settings->output = writes_to_pipe() && !settings->timestamp_in_name
					   ? STANDARD_OUTPUT
					   : DEFAULT_OUTPUT;
	if (settings->timestamp_in_name && destination_is_stream(settings->output))
		return error_new(
			"--switch-output and --timestamp-filename need a file to write to");
	return NULL;
}

static struct error *settle(struct record_settings *settings)
{
	struct sampling_options *sampling = &settings->recorder.sampling;

	if (sampling->call_graph.mode == CALL_GRAPH_NONE &&
	    (settings->wants_call_graph || sampling->user_chains_only ||
	     sampling->kernel_chains_only || sampling->off_cpu))
		sampling->call_graph.mode = CALL_GRAPH_FP;
	if (settings->toggles.count == 1 && !settings->toggles.items[0])
		settings->toggles.count = 0;
	sampling->starts_later = settings->toggles.count;
	TRY(sampling_add_default_event(&settings->event_list));
	if (settings->cgroups)
		TRY(event_list_set_cgroups(&settings->event_list, settings->cgroups));
	return settle_output(settings);
}

static struct error *settle_and_run(struct record_settings *settings, record_preparer *prepare,
				    string_list *words, int *status)
{
	CLEANUP(warnings_free) struct warnings warnings = { 0 };

	settings->recorder.warnings = &warnings;
	if (prepare)
		TRY(prepare(settings));
	TRY(settle(settings));
	if (settings->dry_run)
		return NULL;

	AUTO_FREE char *cache_root = settings->no_cache ? NULL : cache_store_default_root();

	settings->recorder.cache_root = cache_root;
	if (words->count)
		vec_push(words, NULL);
	return record_run(settings, words->items, status);
}

struct error *record_as(const struct command *command, struct record_settings *settings,
			record_preparer *prepare, int argc, char **argv, int *status)
{
	AUTO_FREE string_list words = { 0 };

	vec_push(&settings->recorder.command_line, program_command()->name);
	vec_push(&settings->recorder.command_line, command->title ?: command->name);
	for (int i = 1; i < argc; i++)
		vec_push(&settings->recorder.command_line, argv[i]);

	struct error *error = options_parse(command, argc, argv, settings, &words)
				      ?: settle_and_run(settings, prepare, &words, status);

	free_settings(settings);
	return error;
}

static struct error *run_record(int argc, char **argv, int *status)
{
	return record_as(&record_command, &(struct record_settings){ 0 }, NULL, argc, argv, status);
}

const struct command record_command = {
	.name = "record",
	.summary = "Sample a command, running processes or the whole machine into a file",
	.usage = "[OPTIONS] [--] [COMMAND...]",
	.options = record_options,
	.options_come_first = true,
	.run = run_record,
};
