/* The program, module or kernel that is to be probed, with the files that describe it. */
#pragma once

#include "dwarf/catalog.h"
#include "finder/source_files.h"
#include "probe/definition.h"
#include "symbols/elf_symbols.h"
#include "symbols/kallsyms.h"

struct probe_settings {
	struct search_paths paths;
	struct source_paths sources;
	const char *program, *module; /* neither for the kernel */
	bool is_live;                 /* the probes are for the kernel that runs here */
	struct build_id board_kernel, board_module; /* of another machine, if they are known */
	bool skips_inlines, demangles;
	unsigned most_sites;
};

#define MOST_FINDERS 2

struct probe_target {
	struct probe_settings settings;
	struct warnings *warnings;
	struct arena arena;

	enum probe_target_kind kind;
	const char *file; /* as in a definition */
	const struct arch *arch;
	struct build_id build_id;
	bool is_running; /* a kernel or module that this machine has loaded */

	const struct binary *binary;
	const struct elf_file *elf;    /* for sections; NULL if there is only kallsyms */
	struct binary_symbols symbols; /* their names end in a NUL */
	const char *symbols_path;
	const char *shortfall; /* why there is no DWARF, and the remedy */

	/* The rest is private. */
	struct origin origin;
	struct search_paths debug_root;
	struct finder *finders[MOST_FINDERS];
	size_t finder_count;
	struct catalog *catalog;
	struct source_finder *source_finder;
	struct unwind_tables *unwind_tables;
};

/* `target` starts zeroed, must not move, and needs closing even after an error. */
struct error *probe_target_open(struct probe_target *target, const struct probe_settings *settings,
				struct warnings *warnings);
void probe_target_close(struct probe_target *target);

/* "the kernel", a module's name or a path. */
const char *probe_target_name(const struct probe_target *target);
/* NULL without DWARF. */
struct catalog *probe_target_catalog(struct probe_target *target);
/* An error that says how to get DWARF, if there is none. */
struct error *probe_target_require_dwarf(struct probe_target *target);
/* `path` is one of the files of `lines`. The error lists the places that were tried. */
struct error *probe_target_source(struct probe_target *target, const struct line_table *lines,
				  const char *path, const struct source_file **source);
struct unwind_tables *probe_target_unwind_tables(struct probe_target *target);

/* For target.c and kernel.c alone. */
struct error *open_kernel_target(struct probe_target *target);
struct error *open_module_target(struct probe_target *target);
const struct binary *target_find(struct probe_target *target, const struct search_paths *paths,
				 struct binary_query query);
struct error *target_adopt(struct probe_target *target, const struct binary *binary);
/* From a path on the command line to the target's own, without symlinks, and the one here. */
struct error *target_locate(struct probe_target *target, const char *given, const char **own,
			    const char **here);
/* " (PATH: REASON)" for the first file that was there and was refused; else "". */
const char *target_refusal(struct probe_target *target, const struct binary *binary);
