#include "cli/capabilities.h"

#include "base/built_with.h"

/* Front ends look for perf's names. Each stands for what it lets perf do, not for a library. */
const struct capability capabilities[] = {
	{ "aio", false, "record --aio" },
	{ "bpf", false, "loading your own BPF programs" },
	{ "debuginfod", BUILT_WITH(debuginfod), "fetching debug files" },
	{ "dwarf", true, "source lines and inlined frames" },
	{ "dwarf-unwind", true, "unwinding copied stacks" },
	{ "libdw-dwarf-unwind", true, "unwinding copied stacks" },
	{ "libelf", true, "reading ELF files" },
	{ "libperl", false, "Perl scripts" },
	{ "libpfm4", BUILT_WITH(vendor_tables), "vendors' event names" },
	{ "libpython", BUILT_WITH(python), "Python scripts" },
	{ "libslang", BUILT_WITH(browser), "the terminal browser" },
	{ "libtraceevent", true, "tracepoint fields" },
	{ "lzma", BUILT_WITH(compression), "MiniDebugInfo and xz modules" },
	{ "zlib", BUILT_WITH(compression), "zlib sections and gzip modules" },
	{ "zstd", BUILT_WITH(compression), "zstd recordings, sections and modules" },
	{ 0 },
};

void capability_print(const struct capability *capability, struct buffer *out)
{
	buffer_printf(out, "%22s: [ %-3s ]  # %s\n", capability->name,
		      capability->is_on ? "on" : "OFF", capability->meaning);
}
