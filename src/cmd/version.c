/* `afar version`: the version, and the features that this build has. */
#include "cli/terminal.h"
#include "cmd/commands.h"

/* Front ends look for perf's names. Each stands for what it lets perf do, not for a library. */
static const struct {
	const char *name;
	bool is_on;
	const char *meaning;
} capabilities[] = {
	{ "aio", false, "record --aio" },
	{ "bpf", false, "loading BPF programs" },
	{ "debuginfod", BUILT_WITH(debuginfod), "fetching debug files" },
	{ "dwarf", true, "source lines and inlined frames" },
	{ "dwarf-unwind", true, "unwinding copied stacks" },
	{ "libelf", true, "reading ELF files" },
	{ "libperl", false, "Perl scripts" },
	{ "libpfm4", BUILT_WITH(vendor_tables), "vendors' event names" },
	{ "libpython", BUILT_WITH(python), "Python scripts" },
	{ "libtraceevent", true, "tracepoint fields" },
	{ "lzma", BUILT_WITH(compression), "MiniDebugInfo and xz modules" },
	{ "zlib", BUILT_WITH(compression), "zlib sections and gzip modules" },
	{ "zstd", BUILT_WITH(compression), "zstd recordings, sections and modules" },
};

static struct error *run_version(int argc, char **argv, int *status UNUSED)
{
	CLEANUP(buffer_free) struct buffer text = { 0 };
	bool build_options = false;

	TRY(options_parse(&version_command, argc, argv, &build_options, NULL));
	buffer_string(&text, "afar version " AFAR_VERSION "\n");
	for (size_t i = 0; build_options && i < ARRAY_SIZE(capabilities); i++)
		buffer_printf(&text, "%22s: [ %-3s ]  # %s\n", capabilities[i].name,
			      capabilities[i].is_on ? "on" : "OFF", capabilities[i].meaning);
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
