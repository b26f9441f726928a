#include "cli/reading.h"

#include <errno.h>
#include <libgen.h>
#include <sys/stat.h>
#include <unistd.h>

#include "archive/unpacked.h"
#include "base/built_with.h"
#include "base/parallel.h"
#include "base/text.h"
#include "cli/defaults.h"
#include "cli/progress.h"
#include "fleet/desk/store_profile.h"
#include "fleet/store.h"
#include "sys/heap.h"

#define STANDARD_INPUT "-"
#define STORES_NEED_FULL_BUILD "the board build reads no stores"
#define FIELD(name) offsetof(struct reading_settings, name)

static struct error *parse_jobs(void *field, const char *value)
{
	u64 jobs;

	if (!text_to_u64(value, &jobs) || !jobs || jobs > MAX_JOBS)
		return error_new("'%s' is not a number from 1 to %d", value, MAX_JOBS);
	*(unsigned *)field = (unsigned)jobs;
	return NULL;
}

static struct error *parse_debug_dir(void *field, const char *value)
{
	return debug_dirs_add(field, value);
}

const struct option debug_dir_options[] = {
	{ OPTION_CALL, 0, "debug-dir", 0, "DIR",
	  "Find files by build id anywhere under DIR, such as a build tree. Can be repeated",
	  .call = parse_debug_dir },
	{ 0 },
};

static struct error *parse_input(void *field, const char *value)
{
	struct reading_settings *settings = field;

	if (settings->input_count == MOST_JOINED_FILES)
		return error_new("more than the limit of %d files", MOST_JOINED_FILES);
	settings->inputs[settings->input_count++] = value;
	settings->input = settings->inputs[0];
	return NULL;
}

#define ONLY_ONE_INPUT "this command reads one recording, so -i cannot be repeated"

struct error *parse_only_input_option(void *field, const char *value)
{
	const char **input = field;

	if (*input)
		return error_new(ONLY_ONE_INPUT);
	*input = value;
	return NULL;
}

struct error *reading_refuse_several(const struct reading_settings *settings)
{
	return settings->input_count > 1 ? error_new(ONLY_ONE_INPUT) : NULL;
}

const struct option input_options[] = {
	{ OPTION_CALL, 'i', "input", 0, "FILE",
	  "The recording or its archive, or - for standard input (default: perf.data, unless "
	  "standard input is a pipe). Commands that sum or list samples read several as one",
	  .call = parse_input },
	{ OPTION_FLAG, 'f', "force", FIELD(force), NULL,
	  "Read a recording that another user left in a folder open to all, such as /tmp" },
	{ 0 },
};

const struct option finding_options[] = {
	{ OPTION_GROUP, .group = input_options },
	{ OPTION_CALL, 'j', "jobs", FIELD(profile.jobs), "N",
	  "Work on N threads (default: one for each core)", .call = parse_jobs },
	{ OPTION_STRING, 0, "symfs", FIELD(profile.paths.symfs), "DIR",
	  "Look for the recorded machine's files under DIR" },
	{ OPTION_STRING, 0, "kallsyms", FIELD(profile.paths.kallsyms), "FILE",
	  "A copy of the recorded machine's /proc/kallsyms" },
	{ OPTION_STRING, 'k', "vmlinux", FIELD(profile.paths.vmlinux), "FILE",
	  "The recorded machine's kernel, with symbols" },
	{ OPTION_FLAG, 0, "ignore-vmlinux", FIELD(profile.paths.ignores_vmlinux), NULL,
	  "Name the kernel's code from kallsyms, even if a vmlinux is found" },
	{ OPTION_GROUP, .offset = FIELD(profile.paths.debug_dirs), .group = debug_dir_options },
	{ 0 },
};

const struct option reading_options[] = {
	{ OPTION_GROUP, .group = finding_options },
	{ OPTION_COUNT, 'v', "verbose", FIELD(verbose), NULL,
	  "Show more, such as the parameters of C++ functions" },
	{ OPTION_FLAG, 0, "no-demangle", FIELD(profile.symbols.no_demangle), NULL,
	  "Show C++ and Rust names as the linker spells them" },
	{ OPTION_FLAG, 0, "demangle-kernel", FIELD(profile.symbols.demangle_kernel), NULL,
	  "Demangle the kernel's names too" },
	{ OPTION_FLAG, 0, "interpreter-frames", FIELD(profile.shows_interpreter), NULL,
	  "Show the interpreter's own C functions among Python's frames" },
	{ 0 },
};

const struct option time_options[] = {
	{ OPTION_STRING, 0, "time", FIELD(profile.filter.time), "RANGES",
	  "Only these times: START,STOP in seconds, as times of day (14:03:07.25) or as ISO dates; "
	  "the second tenth as 10%/2; or 0%-25%" },
	{ OPTION_FLAG, 0, "utc", FIELD(profile.filter.utc), NULL,
	  "Read and print times of day in UTC, not in the recorded machine's zone" },
	{ 0 },
};

static struct error *add_off_cpu(void *field, const char *value UNUSED)
{
	*(enum off_cpu_choice *)field = OFF_CPU_ALWAYS;
	return NULL;
}

static struct error *omit_off_cpu(void *field, const char *value UNUSED)
{
	*(enum off_cpu_choice *)field = OFF_CPU_NEVER;
	return NULL;
}

const struct option core_option_group[] = {
	{ OPTION_STRING, 0, "cputype", offsetof(struct core_options, kind), "KIND",
	  "Among mixed cores, only the samples of one kind, such as core, atom or a76" },
	{ OPTION_FLAG, 0, "no-merge", offsetof(struct core_options, no_merge), NULL,
	  "Among mixed cores, keep an event for each kind, as script does" },
	{ 0 },
};

const struct option filter_options[] = {
	{ OPTION_STRING, 'c', "comms", FIELD(profile.filter.comms), "LIST",
	  "Only threads with these names. A list has commas; file://PATH stands for the lines of "
	  "a file" },
	{ OPTION_STRING, 'd', "dsos", FIELD(profile.filter.dsos), "LIST",
	  "Only samples in these programs, libraries or modules" },
	{ OPTION_STRING, 'S', "symbols", FIELD(profile.filter.symbols), "LIST",
	  "Only samples in these functions, or at these 0x addresses" },
	{ OPTION_STRING, 0, "pid", FIELD(profile.filter.pids), "LIST", "Only these processes" },
	{ OPTION_STRING, 0, "tid", FIELD(profile.filter.tids), "LIST", "Only these threads" },
	{ OPTION_STRING, 'C', "cpu", FIELD(profile.filter.cpus), "LIST",
	  "Only these CPUs, such as 0,2-3" },
	{ OPTION_GROUP, .group = time_options },
	{ OPTION_GROUP, .offset = FIELD(profile.filter.cores), .group = core_option_group },
	{ OPTION_CALL, 0, "off-cpu", FIELD(profile.off_cpu), NULL,
	  "Add the event offcpu-time, for the time that threads were blocked or preempted (the "
	  "default after 'record --off-cpu')",
	  .call = add_off_cpu },
	{ OPTION_CALL, 0, "no-off-cpu", FIELD(profile.off_cpu), NULL,
	  "Take the events as they were recorded", .call = omit_off_cpu },
	{ OPTION_FLAG, 0, "wall", FIELD(profile.wall), NULL,
	  "Take time on and off the CPU together, as the one event wall-time" },
	{ 0 },
};

struct error *parse_condition_option(void *field, const char *value)
{
	return BUILT_WITH(fleet) ? conditions_add(field, value) : error_new(STORES_NEED_FULL_BUILD);
}

const struct option store_options[] = {
	{ OPTION_CALL, 0, "where", FIELD(question.where), "NAME=VALUE",
	  "Of a store, only the samples with this label, or with != without it. Can be repeated",
	  .call = parse_condition_option },
	{ OPTION_STRING, 0, "since", FIELD(question.since), "TIME",
	  "Of a store, only those from an age such as 1h, or from a date and time, on" },
	{ OPTION_STRING, 0, "until", FIELD(question.until), "TIME", "Likewise, those before it" },
	{ 0 },
};

static bool stdin_is_pipe(void)
{
	struct stat status;

	return !fstat(STDIN_FILENO, &status) && S_ISFIFO(status.st_mode);
}

/*
 * A recording decides which files are opened, so one that a stranger could have put in the user's
 * way is refused. A colleague's file in the colleague's own folder is not.
 */
static struct error *check_owner(const char *path)
{
	AUTO_FREE char *copy = xstrdup(path);
	struct stat file, folder;

	if (lstat(path, &file) || !file.st_uid || file.st_uid == geteuid())
		return NULL;
	if (stat(dirname(copy), &folder) || !(folder.st_mode & S_IWOTH))
		return NULL;
	return error_new(
		"%s: belongs to another user (uid %u), in a folder where anyone can write; "
		"use -f to read it all the same",
		path, (unsigned)file.st_uid);
}

static struct error *choose_input(const struct reading_settings *settings, const char **path)
{
	bool is_named = settings->input && *settings->input;

	*path = is_named ? settings->input : stdin_is_pipe() ? STANDARD_INPUT : DEFAULT_INPUT;
	if (!strcmp(*path, STANDARD_INPUT))
		return isatty(STDIN_FILENO)
			       ? error_new("standard input is a terminal; pipe a recording into it")
			       : NULL;
	if (!is_named && access(DEFAULT_INPUT, F_OK) && errno == ENOENT)
		return error_new("there is no " DEFAULT_INPUT " here; name a recording with -i, or "
				 "make one with 'afar record'");
	return settings->force ? NULL : check_owner(*path);
}

struct error *reading_check_output(const struct reading_settings *settings, const char *output)
{
	const char *input = settings->input && *settings->input ? settings->input : DEFAULT_INPUT;

	if (is_same_file(strcmp(input, STANDARD_INPUT) ? input : "/dev/stdin", output))
		return error_new("%s: is the input; give -o another name", output);
	for (size_t i = 1; i < settings->input_count; i++)
		if (is_same_file(settings->inputs[i], output))
			return error_new("%s: is an input; give -o another name", output);
	return NULL;
}

struct error *atomic_file_open_for(struct atomic_file *output, const char *path,
				   const struct recording *recording)
{
	return recording->is_public ? atomic_file_open(output, path)
				    : atomic_file_open_private(output, path);
}

static struct error *poll_files(void *profile)
{
	return profile_poll_unchanged(profile);
}

static struct error *open_several(struct reading *reading, const struct reading_settings *settings,
				  const struct profile_options *options)
{
	struct recording *recording;

	for (size_t i = 0; i < settings->input_count; i++) {
		const char *path = settings->inputs[i];

		if (is_archive(path))
			return error_new("%s: an archive cannot be read together with others",
					 path);
		if (!settings->force)
			TRY(check_owner(path));
	}
	TRY(search_paths_check(&options->paths, &reading->warnings));
	TRY(recording_open_several(settings->inputs, settings->input_count, &reading->warnings,
				   &recording));
	return profile_new(recording, options, &reading->profile);
}

/* An address is not repeated here, since it may hold a password. */
static struct error *check_stores(const struct reading_settings *settings, const char *path)
{
	for (size_t i = 0; settings->input_count > 1 && i < settings->input_count; i++)
		if (is_store(settings->inputs[i]))
			return error_new("a store cannot be read together with other inputs");
	if (!is_store(path))
		return store_question_selects(&settings->question)
			       ? error_new(
					 "%s: is no store, which --where, --since and --until need",
					 path)
			       : NULL;
	if (!BUILT_WITH(fleet))
		return error_new(STORES_NEED_FULL_BUILD);
	return settings->takes_stores ? NULL
				      : error_new("this needs each sample of a recording, and a "
						  "store has only their sums");
}

static struct error *open_input(struct reading *reading, const struct reading_settings *settings,
				const char *path, const struct profile_options *options)
{
	struct store_question question = settings->question;

	question.utc = options->filter.utc;
	if (BUILT_WITH(fleet) && is_store(path))
		return store_profile_open(path, &question, options, &reading->warnings,
					  &reading->profile);
	return settings->input_count > 1
		       ? open_several(reading, settings, options)
		       : profile_open(path, options, &reading->warnings, &reading->profile);
}

struct error *reading_open(struct reading *reading, const struct reading_settings *settings)
{
	struct profile_options options = settings->profile;
	const char *build_id_dir = getenv(BUILD_ID_DIR_VARIABLE), *path;

	*reading =
		(struct reading){ .quiet = settings->quiet, .frees_all = settings->frees_profile };
	TRY(choose_input(settings, &path));
	TRY(check_stores(settings, path));

	bool is_piped = !strcmp(path, STANDARD_INPUT), is_archived = !is_piped && is_archive(path);

	TRY(defaults_read(&reading->config));
	TRY(defaults_for_reading(&reading->config, is_archived, &options));
	if (is_archived)
		sweeper_start(&reading->sweeper);
	if (!settings->quiet) {
		reading->progress = progress_start(is_piped         ? "standard input"
						   : is_store(path) ? "the store"
								    : path);
		terminal_set_parting_warnings(&reading->warnings);
	}
	if (!options.paths.build_id_dir && build_id_dir && *build_id_dir)
		options.paths.build_id_dir = build_id_dir;
	options.symbols.parameter_lists |= settings->verbose > 0;
	heap_keep_freed_memory();
	options.uses_huge_pages = true;
	options.progress = progress_update;
	options.paths.watch_downloads = progress_update_downloads;
	options.progress_context = options.paths.watcher_context = reading->progress;

	struct error *error = open_input(reading, settings, path, &options);

	if (error && is_piped && !settings->input && starts_with(error->message, "standard input"))
		return error_wrap(error, "without -i, a pipe is read in place of " DEFAULT_INPUT);
	if (error)
		return error;
	reading->output_check = (struct output_check){ poll_files, reading->profile };
	terminal_add_output_check(&reading->output_check);
	return NULL;
}

void reading_end_progress(struct reading *reading)
{
	progress_stop(reading->progress);
	reading->progress = NULL;
	if (reading->profile)
		reading->profile->options.progress_context = NULL;
}

void reading_close(struct reading *reading)
{
	reading_end_progress(reading);
	terminal_remove_output_check(&reading->output_check);
	terminal_set_parting_warnings(NULL);
	terminal_end_pager();
	if (!reading->quiet)
		terminal_say_warnings(&reading->warnings);
	if (FREE_BEFORE_EXIT || reading->frees_all) {
		if (reading->profile)
			profile_free(reading->profile);
		warnings_free(&reading->warnings);
		config_free(&reading->config);
	} else if (reading->profile) {
		profile_remove_unpacked(reading->profile);
	}
	reading->profile = NULL;
	sweeper_stop(&reading->sweeper);
}
