#include "cmd/record.h"
#include "base/built_with.h"
#include "base/folder.h"
#include "cli/defaults.h"
#include "cli/reading.h"
#include "cli/remote_probe.h"
#include "cli/terminal.h"
#include "cmd/commands.h"
#include "finder/cache_store.h"

static void free_settings(struct record_settings *settings)
{
	event_list_free(&settings->event_list);
	vec_free(&settings->toggles);
	vec_free(&settings->debug_dirs);
	flight_settings_free(&settings->flight);
	vec_free(&settings->recorder.command_line);
}

static struct error *settle_output(struct record_settings *settings)
{
	bool switches = settings->switching.is_on;

	if (settings->most_files && !switches)
		return error_new("--switch-max-files needs --switch-output or --last");
	settings->timestamp_in_name |= switches;
	settings->recorder.switches = switches;
	if (settings->output && !strcmp(settings->output, "/dev/stdout"))
		settings->output = STANDARD_OUTPUT;
	if (!settings->output)
		settings->output = destination_output_is_pipe() && !settings->timestamp_in_name
					   ? STANDARD_OUTPUT
					   : DEFAULT_OUTPUT;
	if (settings->timestamp_in_name && destination_is_stream(settings->output))
		return error_new("%s a file to write to",
				 settings->flight.last
					 ? "--last needs"
					 : "--switch-output and --timestamp-filename need");
	return NULL;
}

static struct error *check_combination(const struct record_settings *settings)
{
	const struct recorder_options *recorder = &settings->recorder;
	const bool is_stream = destination_is_stream(settings->output);

	if (settings->is_per_thread && (settings->target.all_cpus || settings->target.cpus))
		return error_new("--per-thread excludes -a and -C");
	if (recorder->lists_no_files && recorder->keeps_all_files)
		return error_new("-B and --buildid-all exclude each other");
	if (recorder->copies_kernel_code && is_stream)
		return error_new("--kcore needs a file to write to");
	if (recorder->writes_inodes && (recorder->switches || recorder->keeps_history))
		return error_new(
			"--no-buildid-mmap excludes --switch-output, --last and --overwrite");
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
	if (sampling->starts_later && settings->toggles.items[0] == NEVER_TOGGLES &&
	    !settings->control)
		warnings_add(settings->recorder.warnings,
			     "without --control, -D -1 samples nothing");
	sampling->no_inherit |= settings->is_per_thread;
	settings->recorder.writes_inodes = settings->build_ids_in_mappings == CHOICE_NO;
	TRY(flight_settings_settle(settings));
	TRY(sampling_add_default_event(&settings->event_list));
	if (settings->cgroups)
		TRY(event_list_set_cgroups(&settings->event_list, settings->cgroups));
	return settle_output(settings) ?: check_combination(settings);
}

/* A board's flash is small and wears out, so its build fills the cache only if it is asked to. */
static struct error *wants_cache(const struct record_settings *settings, bool *is_wanted)
{
	CLEANUP(config_free) struct config config = { 0 };
	const char *chosen_folder = getenv(BUILD_ID_DIR_VARIABLE);

	TRY(defaults_read(&config));

	const struct config_entry *key = config_find(&config, "record.build-id");
	const char *value = key ? key->value : "";

	if (!strcmp(value, "cache"))
		*is_wanted = true;
	else if (!strcmp(value, "no-cache") || !strcmp(value, "skip"))
		*is_wanted = false;
	else if (!*value || !strcmp(value, "mmap") || !strcmp(value, "no-mmap"))
		*is_wanted = !IS_BOARD_BUILD || (chosen_folder && *chosen_folder);
	else
		return error_new("%s:%zu: record.build-id is '%s', and not cache or no-cache",
				 key->path, key->line, value);
	*is_wanted = !settings->no_cache && !settings->recorder.lists_no_files &&
		     (*is_wanted || settings->recorder.keeps_all_files);
	return NULL;
}

static struct error *settle_and_run(struct record_settings *settings, record_preparer *prepare,
				    string_list *words, int *status)
{
	CLEANUP(warnings_free) struct warnings warnings = { 0 };

	if (settings->debug_dirs.count && !destinations_are_elsewhere())
		return error_new(
			"--debug-dir goes only with --host or --via; give it to 'afar report'");
	settings->recorder.warnings = &warnings;
	if (prepare)
		TRY(prepare(settings));
	TRY(settle(settings));
	if (settings->dry_run)
		return NULL;

	bool has_cache = false;

	if (!destinations_are_elsewhere())
		TRY(wants_cache(settings, &has_cache));

	AUTO_FREE char *cache_root = has_cache ? cache_store_default_root() : NULL;

	settings->recorder.cache_root = cache_root;
	if (words->count)
		vec_push(words, NULL);
	return record_run(settings, words->items, status);
}

static struct error *record_on_board(struct remote *remote, const struct command *command,
				     struct record_settings *settings, int argc, char **argv,
				     int *status)
{
	AUTO_FREE string_list words = { 0 };
	struct profile_options profile = { 0 };
	bool has_cache = false;

	TRY(remote_parse(command, argc, argv, settings, &words));
	TRY(wants_cache(settings, &has_cache));
	vec_for_each(folder, &settings->debug_dirs)
		TRY(folder_check("--debug-dir", *folder)
			    ?: debug_dirs_add(&profile.paths.debug_dirs, *folder));
	TRY(remote_want_files(remote, &profile));
	if (!has_cache)
		remote->options.cache_root = NULL;
	remote->is_quiet = settings->quiet;

	struct board_job job = { .reads_our_input = words.count,
				 .find_returns = remote_probe_find_returns,
				 .context = remote,
				 .receiver = { settings->output ?: DEFAULT_OUTPUT,
					       !settings->output } };

	return remote_run(remote, command, argc, argv, job, status);
}

struct error *record_as(const struct command *command, struct record_settings *settings,
			record_preparer *prepare, int argc, char **argv, int *status)
{
	AUTO_FREE string_list words = { 0 };
	struct remote remote = { 0 };

	if (remote_is_asked(command, argc, argv, &remote.options.address)) {
		struct error *error =
			record_on_board(&remote, command, settings, argc, argv, status);

		free_settings(settings);
		return remote_end(&remote, error);
	}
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
