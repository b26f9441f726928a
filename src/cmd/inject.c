/* `afar inject`: writes a recording anew, with what other tools need added. */
#include "rewrite/inject.h"

#include <unistd.h>

#include "cli/perf_flags.h"
#include "cli/reading.h"
#include "cmd/commands.h"
#include "finder/cache_store.h"

struct inject_settings {
	struct reading_settings reading;
	struct inject_options inject;
	const char *output;
	bool jit;
};

#define FIELD(name) offsetof(struct inject_settings, name)

static const struct option options[] = {
	{ OPTION_FLAG, 'b', "build-ids", FIELD(inject.build_ids), NULL,
	  "Add the build ids of the files that are hit, and cache those files" },
	{ OPTION_FLAG, 0, "convert-callchain", FIELD(inject.unwind_copies), NULL,
	  "Replace stack copies by call chains, which any tool can read" },
	{ OPTION_FLAG, 'j', "jit", FIELD(jit), NULL,
	  "Write the sampled functions of jitdumps as ELF files in OUTPUT.jit, and map those" },
	{ OPTION_STRING, 'o', "output", FIELD(output), "FILE",
	  "The new recording (default: standard output, in the pipe format)" },
	{ OPTION_MISSING, 'B', "mmap2-buildids" },
	{ OPTION_MISSING, 's', "sched-stat" },
	{ OPTION_MISSING, 'v', "verbose" },
	{ OPTION_MISSING, 0, "aslr" },
	{ OPTION_MISSING, 0, "buildid-all" },
	{ OPTION_MISSING, 0, "guest-data" },
	{ OPTION_MISSING, 0, "guestmount" },
	{ OPTION_MISSING, 0, "itrace" },
	{ OPTION_MISSING, 0, "known-build-ids" },
	{ OPTION_MISSING, 0, "mmap2-buildid-all" },
	{ OPTION_MISSING, 0, "strip" },
	{ OPTION_MISSING, 0, "unwind-style" },
	{ OPTION_MISSING, 0, "vm-time-correlation" },
	{ OPTION_GROUP, .offset = FIELD(reading), .group = finding_options },
	{ 0 },
};

/* Mappings have absolute paths. The caller frees it. */
static struct error *choose_jit_folder(const char *output, char **folder)
{
	AUTO_FREE char *here = getcwd(NULL, 0);
	const char *stem = destination_is_stream(output) ? DEFAULT_INPUT : output;

	if (!here)
		return error_system("the working folder");
	*folder = *stem == '/' ? xasprintf("%s.jit", stem) : xasprintf("%s/%s.jit", here, stem);
	/* An earlier output, which lives on as OUTPUT.old, still maps the files there. */
	for (unsigned number = 1; !access(*folder, F_OK); number++) {
		int length = (int)(strrchr(*folder, '.') - *folder);
		char *taken = *folder;

		*folder = xasprintf("%.*s.jit%u", length, taken, number);
		free(taken);
	}
	return NULL;
}

static struct error *run(int argc, char **argv, int *status UNUSED)
{
	CLEANUP(reading_close) struct reading reading = { 0 };
	AUTO_FREE char *cache = cache_store_default_root();
	struct inject_settings settings = { .inject.cache = cache,
					    .reading.profile.off_cpu = OFF_CPU_NEVER,
					    .reading.profile.filter.cores.no_merge = true };
	struct destination destination;
	AUTO_FREE char *jit_folder = NULL;

	TRY(options_parse(&inject_command, argc, argv, &settings, NULL));

	const char *output = settings.output ?: STANDARD_OUTPUT;

	if (!strcmp(output, STANDARD_OUTPUT) && isatty(STDOUT_FILENO))
		return error_new("standard output is a terminal; name the new recording with -o");
	TRY(reading_check_output(&settings.reading, output));
	TRY(reading_refuse_several(&settings.reading));
	if (settings.jit)
		TRY(BUILT_WITH(jit_files) ? choose_jit_folder(output, &jit_folder)
					  : needs_full_build("--jit"));
	settings.inject.jit_folder = jit_folder;
	TRY(reading_open(&reading, &settings.reading));
	TRY(inject_check(reading.profile->recording, &settings.inject));
	TRY(destination_open(output, &destination));

	struct error *error = inject(reading.profile, &settings.inject, &destination);

	return error_first(error, destination_close(&destination));
}

const struct command inject_command = {
	.name = "inject",
	.summary = "Copy a recording for other tools, with build ids or unwound stacks",
	.usage = "[OPTIONS]",
	.options = options,
	.run = run,
};
