/* Finds the files behind a recording's mappings, and refuses the wrong ones. Thread-safe. */
#pragma once

#include "arch/arch.h"
#include "base/code_id.h"
#include "base/vec.h"
#include "base/warnings.h"
#include "elf/tables.h"
#include "finder/evidence.h"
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
	const char *build_id_dir; /* default: SYMFS/.debug, and $PERF_BUILDID_DIR or ~/.debug */
	struct debug_dirs debug_dirs;
	const char *archive; /* the folder in which the recording's archive lies unpacked */
	download_watcher *watch_downloads;
	void *watcher_context;
	bool no_servers; /* for whoever cannot wait for a download */
};

/* A mistyped path would otherwise show only as missing names. With `warnings`, a --symfs that is
 * not there is a warning. */
struct error *search_paths_check(const struct search_paths *paths, struct warnings *warnings);

/* What a recording says of its machine. Any may be unknown (NULL or empty). */
struct origin {
	const struct arch *arch;
	bool big_endian;
	const char *host_name;
	const char *release;
	struct build_id kernel_build_id;
	const struct attachments *attachments;
	s64 written; /* when the recording last changed, in seconds since 1970 */
};

enum binary_kind {
	BINARY_USER,
	BINARY_VDSO,
	BINARY_KERNEL,
	BINARY_KERNEL_MODULE
};

struct binary_query {
	enum binary_kind kind;
	/* As recorded: may end in " (deleted)", or be "[zram]", "[vdso]" or a 32-bit task's
	 * "[vdso32]". */
	const char *path;
	struct build_id build_id;
	struct code_id code_id;

	/* For a file with neither id; any may be zero. Gathering is slow, and so only on demand. */
	struct mapped_range as_loaded;
	const struct file_evidence *(*gather_evidence)(void *context, const char *recorded_path);
	void *context;
};

/* A path that was tried. */
struct attempt {
	const char *path;
	const char *refusal; /* NULL if the file was taken */
	const char *remedy;  /* NULL unless a file was there, and was the wrong one */
	bool is_other_build;
	const char *server_remedy; /* NULL unless a server failed, and so may have the file */
};

/* The files that describe one mapped object. Any may be NULL. The finder owns them. */
struct binary {
	const struct binary_query *query;
	const struct elf_file *image; /* code, program headers, .dynsym, .eh_frame, .ARM.exidx */
	const struct elf_file *debug; /* .symtab and DWARF; may be `image` */
	VEC(struct attempt) attempts;
	/* If a refusal left it without names: the file, the reason and the remedy. Else NULL. */
	const char *complaint;
	/* Nothing refuted the files of this program or library, but no id vouches for them. */
	bool is_unverified;
	/* Tells it from others without a build id that had its path. */
	const char *unique_path;
};

struct finder;

/* The arguments, and the strings in them, must outlive the finder. */
struct finder *finder_new(const struct search_paths *paths, const struct origin *origin,
			  struct warnings *warnings);
void finder_free(struct finder *finder);

const struct search_paths *finder_paths(const struct finder *finder);
const struct origin *finder_origin(const struct finder *finder);

/* NULL unless $DEBUGINFOD_URLS names some. */
struct servers *finder_servers(const struct finder *finder);
/* The kernel's debug files are huge, so without this they are fetched only if no kallsyms is here.
 */
void finder_want_kernel_lines(struct finder *finder);

/*
 * Never NULL; equal queries give the same pointer. The complaint about a program, library or vdso
 * becomes a warning. That about the kernel or a module does not, as kallsyms may still name it.
 */
const struct binary *finder_find(struct finder *finder, const struct binary_query *query);

/*
 * A file that DWARF refers to (dwz, .dwo, .dwp), or NULL. A relative `path` starts at the folder
 * of `referrer`. `build_id` may be empty. The finder owns the result.
 */
const struct elf_file *finder_find_companion(struct finder *finder, const struct elf_file *referrer,
					     const char *path, const struct build_id *build_id);

/* The ELF address of an offset in the file that was mapped, even if only a debug file is here. */
bool binary_address(const struct binary *binary, u64 file_offset, u64 *address);

/* The file with the .symtab, or NULL. */
const struct elf_file *binary_symbol_file(const struct binary *binary);
/* That table, or else the dynamic one. Empty if it is malformed, which naming reports. */
struct elf_symbols binary_symbols(const struct binary *binary);

enum kallsyms_kind {
	KALLSYMS_GIVEN,   /* by --kallsyms */
	KALLSYMS_CACHED,  /* of the recorded build, but perhaps of another boot */
	KALLSYMS_RUNNING, /* of this machine or the archive's, running the recorded kernel */
	KALLSYMS_SYSROOT  /* a copy at SYMFS/proc/kallsyms */
};

#define MAX_KALLSYMS_PLACES 3

struct kallsyms_place {
	enum kallsyms_kind kind;
	char *path; /* the caller frees it */
};

/* The symbol tables that may be of the recorded kernel, cheapest first. Gives their number. */
size_t finder_find_kallsyms(struct finder *finder, const struct build_id *build_id,
			    struct kallsyms_place places[MAX_KALLSYMS_PLACES]);
/* By build id; without one, by architecture, kernel release and host name. */
bool runs_recorded_kernel(const struct finder *finder, const struct build_id *build_id);
/* The build ids of this machine's kernel and of a loaded module; empty if they cannot be had. */
struct build_id running_kernel_build_id(void);
struct build_id running_module_build_id(const char *name);
/* The vdso of this process; no bytes if it has none. */
struct bytes running_vdso(void);
/* "snd_hda" from "[snd_hda]" or from "/lib/snd-hda.ko.xz". The caller frees it. */
char *kernel_module_name(const char *path);
/* The value of a key, such as "vermagic", in a module's .modinfo; "" if it has none. */
const char *kernel_module_info(const struct elf_file *module, const char *key);
/* The text that starts with the release a kernel or module was built as; "" if there is none. */
const char *kernel_release_in(const struct elf_file *elf);

/* A file that is neither a binary nor a kallsyms and has been in use, for an archive to hold. */
struct side_file {
	const char *archived_name, *path;
};

typedef VEC(struct side_file) side_files;

/* Not while another thread finds files. */
const side_files *finder_side_files(const struct finder *finder);

/*
 * Where a file that the recorded program wrote, such as a JIT's map, would be: in the archive, else
 * under --symfs. The caller frees it. NULL if it cannot be there.
 */
char *finder_find_written_file(struct finder *finder, const char *recorded_path);
/* Where a process's perf-PID.map would be, for the caller to free; NULL if it cannot be there. */
char *finder_find_perf_map(struct finder *finder, s32 pid);
