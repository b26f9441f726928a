/* `afar archive`: packs a recording with the files that it needs, or unpacks one. */
#include <sys/stat.h>
#include <unistd.h>

#include "archive/install.h"
#include "base/file.h"
#include "base/text.h"
#include "cli/defaults.h"
#include "cli/reading.h"
#include "cli/terminal.h"
#include "cmd/commands.h"
#include "finder/cache_store.h"
#include "rewrite/pack.h"

struct archive_settings {
	struct reading_settings reading;
	bool all, sources, unpack;
	const char *output;
	struct source_paths source_paths;
	string_list words;
};

#define FIELD(name) offsetof(struct archive_settings, name)

static const struct option options[] = {
	{ OPTION_FLAG, 0, "all", FIELD(all), NULL,
	  "Pack the recording too, with every file that it needs; -i of any command then opens "
	  "it" },
	{ OPTION_FLAG, 0, "sources", FIELD(sources), NULL,
	  "As --all, and add the source files of the functions that were hit" },
	{ OPTION_LIST, 0, "source-dir", FIELD(source_paths.folders), "DIR",
	  "With --sources: look for them under DIR. Can be repeated" },
	{ OPTION_STRING, 'o', "output", FIELD(output), "FILE",
	  "The archive, compressed if it ends in .bz2, .gz, .xz or .zst; - for standard output. "
	  "With "
	  "--unpack: the recording" },
	{ OPTION_FLAG, 0, "unpack", FIELD(unpack), NULL,
	  "Add an archive's files to the build-id cache, and put its recording in this folder" },
	{ OPTION_MISSING, 0, "exclude-buildids" },
	{ OPTION_GROUP, .offset = FIELD(reading), .group = finding_options },
	{ 0 },
};

static const char *plural(size_t count)
{
	return count == 1 ? "" : "s";
}

static char *default_output(const char *input, bool all)
{
	int length = (int)strlen(input);

	while (length > 1 && input[length - 1] == '/')
		length--;
	return xasprintf("%.*s%s.tar%s", length, input, all ? ".all" : "",
			 !BUILT_WITH(compression) ? ""
			 : all                    ? ".gz"
						  : ".bz2");
}

static void say_what_was_packed(const struct pack_options *packed,
				const struct pack_summary *summary)
{
	CLEANUP(buffer_free) struct buffer text = { 0 };

	buffer_printf(&text, "%s%s%zu binar%s", packed->recording ? "the recording, " : "",
		      summary->has_kallsyms ? "kallsyms, " : "", summary->binaries,
		      summary->binaries == 1 ? "y" : "ies");
	if (packed->has_sources)
		buffer_printf(&text, ", %zu source file%s", summary->sources,
			      plural(summary->sources));
	terminal_say("wrote %s: %s; read it with 'afar %s %s'", packed->output, buffer_text(&text),
		     packed->recording ? "report -i" : "archive --unpack", packed->output);
	if (summary->missing)
		terminal_say(
			"left out %zu mapped file%s that could not be found; 'afar doctor' says "
			"which",
			summary->missing, plural(summary->missing));
	if (summary->missing_sources)
		terminal_say("left out %zu source file%s that could not be found; give their trees "
			     "with --source-dir",
			     summary->missing_sources, plural(summary->missing_sources));
}

static struct error *pack(struct archive_settings *settings)
{
	CLEANUP(reading_close) struct reading reading = { 0 };
	const char *input = settings->reading.input;
	bool all = settings->all || settings->sources;
	AUTO_FREE char *usual = default_output(input ?: DEFAULT_INPUT, all);
	/* The board build cannot read compressed DWARF, and would warn of it for nothing. */
	struct pack_options packed = { .output = settings->output ?: usual,
				       .has_sources = settings->sources,
				       .reads_dwarf = settings->sources ||
						      (all && BUILT_WITH(compression)),
				       .source_paths = &settings->source_paths };
	struct pack_summary summary;

	settings->reading.input = input = input ?: DEFAULT_INPUT;
	if (all && !strcmp(input, "-"))
		return error_new("--all cannot pack a pipe; save the recording to a file first");
	if (!strcmp(packed.output, "-") && isatty(STDOUT_FILENO))
		return error_new("standard output is a terminal; give -o a file");
	TRY(reading_check_output(&settings->reading, packed.output));
	TRY(source_paths_check(&settings->source_paths));
	TRY(reading_open(&reading, &settings->reading));
	if (all)
		packed.recording =
			reading.profile->archive ? reading.profile->archive->recording : input;
	TRY(pack_profile(reading.profile, &packed, &summary));
	say_what_was_packed(&packed, &summary);
	return NULL;
}

static struct error *install(const struct archive_settings *settings, const char *input,
			     const struct unpacked *archive)
{
	CLEANUP(warnings_free) struct warnings warnings = { 0 };
	AUTO_FREE char *cache = cache_store_default_root();
	const char *recording =
		archive->recording ? settings->output ?: path_base_name(archive->recording) : NULL;
	size_t count;

	if (!cache)
		return error_new(NO_CACHE_MESSAGE);
	if (!recording && settings->output)
		return error_new("%s: holds no recording for -o", input);
	/* The archive chooses the name, so refuse that of a file which a shell would run. */
	if (recording && !settings->output && recording[0] == '.')
		recording = DEFAULT_INPUT;
	if (recording && !settings->reading.force && !access(recording, F_OK))
		return error_new("%s is there already; replace it with -f, or give -o another name",
				 recording);
	TRY(unpacked_fill_cache(archive, cache, &warnings, &count));
	terminal_say_warnings(&warnings);
	if (!count && !recording)
		return error_new("%s: holds neither a recording nor files by build id", input);
	if (recording)
		TRY(unpacked_copy_recording(archive, recording));
	terminal_say("added the files of %zu build%s to %s%s%s", count, plural(count), cache,
		     recording ? ", and wrote " : "", recording ?: "");
	if (unpacked_has_more(archive))
		terminal_say("it also holds files that a cache has no place for; to use them, give "
			     "-i %s",
			     input);
	return NULL;
}

static struct error *unpack(const struct archive_settings *settings)
{
	CLEANUP(config_free) struct config config = { 0 };
	AUTO_FREE char *usual = default_output(DEFAULT_INPUT, false);
	const char *input = settings->reading.input ?: usual;
	const struct search_paths *paths = &settings->reading.profile.paths;
	struct profile_options defaults = { 0 };
	CLEANUP(sweeper_stop) struct sweeper sweeper = { 0 };
	struct unpacked *archive;

	if (settings->all || settings->sources || paths->symfs || paths->kallsyms ||
	    paths->vmlinux || paths->debug_dirs.count)
		return error_new("--unpack goes only with -i, -o and -f");
	TRY(defaults_read(&config));
	TRY(defaults_for_reading(&config, true, &defaults));
	sweeper_start(&sweeper);
	TRY(unpacked_open(input, defaults.archive_limit_mib, &archive));

	struct error *error = install(settings, input, archive);

	unpacked_close(archive);
	return error;
}

static void settings_free(struct archive_settings *settings)
{
	vec_free(&settings->words);
	vec_free(&settings->source_paths.folders);
}

static struct error *run(int argc, char **argv, int *status UNUSED)
{
	CLEANUP(settings_free)
	struct archive_settings settings = { .reading.profile.off_cpu = OFF_CPU_NEVER,
					     .reading.profile.filter.cores.no_merge = true };

	TRY(options_parse(&archive_command, argc, argv, &settings, &settings.words));
	if (settings.words.count + settings.reading.input_count > 1)
		return error_new("name one input; the archive's name goes after -o");
	if (settings.source_paths.folders.count && !settings.sources)
		return error_new("--source-dir needs --sources");
	if (settings.words.count)
		settings.reading.input = settings.words.items[0];
	return settings.unpack ? unpack(&settings) : pack(&settings);
}

const struct command archive_command = {
	.name = "archive",
	.summary = "Pack a recording's files, to read it on another machine",
	.usage = "[OPTIONS] [FILE]",
	.options = options,
	.run = run,
};
