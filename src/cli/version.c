#include "cli/commands.h"
#include "cli/terminal.h"

enum presence {
	IN_NO_BUILD,
	IN_FULL_BUILD,
	IN_BOTH_BUILDS
};

/* Front ends look for perf's names. Each stands for what it lets perf do, not for a library. */
static const struct {
	const char *name;
	enum presence presence;
	const char *meaning;
} capabilities[] = {
	{ "aio", IN_NO_BUILD, "record --aio" },
	{ "bpf", IN_NO_BUILD, "loading BPF programs" },
	{ "debuginfod", IN_FULL_BUILD, "fetching debug files" },
	{ "dwarf", IN_BOTH_BUILDS, "source lines and inlined frames" },
	{ "dwarf-unwind", IN_BOTH_BUILDS, "unwinding copied stacks" },
	{ "libelf", IN_BOTH_BUILDS, "reading ELF files" },
	{ "libperl", IN_NO_BUILD, "Perl scripts" },
	{ "libpython", IN_FULL_BUILD, "Python scripts" },
	{ "libtraceevent", IN_BOTH_BUILDS, "tracepoint fields" },
	{ "lzma", IN_FULL_BUILD, "MiniDebugInfo and xz modules" },
	{ "zlib", IN_FULL_BUILD, "zlib sections and gzip modules" },
	{ "zstd", IN_FULL_BUILD, "zstd recordings, sections and modules" },
};

static struct error *run_version(int argc, char **argv, int *status UNUSED)
{
	CLEANUP(buffer_free) struct buffer text = { 0 };
	bool build_options = false;

	TRY(options_parse(&version_command, argc, argv, &build_options, NULL));
	buffer_string(&text, "afar version " AFAR_VERSION "\n");
	for (size_t i = 0; build_options && i < ARRAY_SIZE(capabilities); i++) {
		enum presence presence = capabilities[i].presence;
		bool is_on =
			presence == IN_BOTH_BUILDS || (presence == IN_FULL_BUILD && is_full_build);

		buffer_printf(&text, "%22s: [ %-3s ]  # %s\n", capabilities[i].name,
			      is_on ? "on" : "OFF", capabilities[i].meaning);
	}
	return terminal_write(&text);
}

const struct command version_command = {
	.name = "version",
	.summary = "Show afar's version",
	.usage = "[--build-options]",
	.options =
		(const struct option[]){
			{ OPTION_FLAG, 0, "build-options", 0, NULL,
			  "Also list what this build can do" },
			{ 0 },
		},
	.run = run_version,
};
