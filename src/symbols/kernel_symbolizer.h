/* What the symbolizers of modules need from that of the kernel. */
#pragma once

#include "base/file.h"
#include "symbols/attached_symbols.h"
#include "symbols/elf_symbols.h"
#include "symbols/kernel_match.h"
#include "symbols/kind.h"
#include "symbols/symbolizer.h"

#define KALLSYMS_LIMIT (256 * MIB)
#define RUNNING_KALLSYMS "/proc/kallsyms"
#define KERNEL_PATH "[kernel.kallsyms]"

/* One kallsyms that may be the recorded kernel's. */
struct kallsyms_source {
	struct kallsyms_path place;
	struct once read;
	struct file_content text;
	struct kallsyms table;
	u64 slide;
	struct error *refusal; /* NULL if it matches */
};

struct kernel_symbolizer {
	struct symbolizer symbolizer;
	struct build_id build_id;
	struct recorded_kernel recorded;
	string_list loaded_modules; /* as "[name]" */

	struct once sources_found;
	struct kallsyms_source sources[MAX_KALLSYMS_PATHS];
	size_t source_count;
	struct map unmapped_modules; /* the source of each start that symbolizer_module_at() gave */

	struct once vmlinux_found;
	const struct binary *vmlinux;
	u64 vmlinux_slide;
	bool vmlinux_matches;
	struct error *vmlinux_refusal;
	struct binary_symbols vmlinux_symbols;

	struct attached_symbols attached;
	struct shown_symbols shown;
	u64 slide; /* of the table that `shown` has */
};

/* The kallsyms of that kind, read on first use; NULL if there is none or it is refused. */
const struct kallsyms_source *kernel_kallsyms(struct kernel_symbolizer *kernel,
					      enum kallsyms_kind kind);
/* The source in which symbolizer_module_at() found a module at `start`, or NULL. */
const struct kallsyms_source *kernel_unmapped_module(struct kernel_symbolizer *kernel, u64 start);
/* Warns of a kallsyms that was refused, and why. False if none was. */
bool kernel_warn_of_refusal(struct kernel_symbolizer *kernel);
/* The kernel of the recording's build id, with no known address. The caller holds the lock. */
struct symbolizer *assumed_kernel(struct symbolizer_pool *pool);
