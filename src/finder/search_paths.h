/* What a search for files starts from: where the user said to look, and the recorded machine. */
#pragma once

#include "arch/arch.h"
#include "finder/servers.h"
#include "perfdata/attachments.h"

#define MAX_DEBUG_DIRS 64

/* Trees in which files are found by build id. */
struct debug_dirs {
	const char *items[MAX_DEBUG_DIRS];
	size_t count;
};

struct error *debug_dirs_add(struct debug_dirs *dirs, const char *folder);

/* Where the user told us to look. Any may be NULL. */
struct search_paths {
	const char *symfs;
	bool symfs_is_checked; /* by whoever can say where it was set */
	const char *kallsyms;
	const char *vmlinux;
	bool ignores_vmlinux;     /* no file of the kernel is sought, so kallsyms names it */
	const char *build_id_dir; /* default: SYMFS/.debug, and $PERF_BUILDID_DIR or ~/.debug */
	struct debug_dirs debug_dirs;
	const char *archive; /* the folder in which the recording's archive lies unpacked */
	download_watcher *watch_downloads;
	void *watcher_context;
	bool no_servers; /* for whoever cannot wait for a download */
};

/* Catches mistyped paths. With `warnings`, a missing --symfs is only a warning. */
struct error *search_paths_check(const struct search_paths *paths, struct warnings *warnings);

/* Likewise for KVM guests. Those with a folder in `mount` take nothing from the other three. */
struct guest_files {
	const char *kallsyms, *vmlinux, *modules;
	const char *mount;
};

/* What a recording says of its machine. Any may be unknown (NULL or empty). */
struct origin {
	const struct arch *arch;
	bool big_endian;
	const char *host_name;
	const char *release;
	struct build_id kernel_build_id;
	const struct attachments *attachments;
	s64 written;   /* when the recording last changed, in seconds since 1970 */
	bool is_guest; /* of KVM, and so never this machine, even with the same kernel */
};
