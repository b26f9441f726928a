/* Finds the files behind a recording's mappings, and refuses the wrong ones. Thread-safe. */
#pragma once

#include "finder/archived.h"
#include "finder/binary.h"
#include "finder/search_paths.h"

struct finder;

/* The arguments, and the strings in them, must outlive the finder. */
struct finder *finder_new(const struct search_paths *paths, const struct origin *origin,
			  struct warnings *warnings);
void finder_free(struct finder *finder);
/* As elf_check_unchanged(), for each file that it has given out. Thread-safe. */
struct error *finder_check_unchanged(struct finder *finder);

const struct search_paths *finder_paths(const struct finder *finder);
const struct origin *finder_origin(const struct finder *finder);

/* NULL unless $DEBUGINFOD_URLS names some. */
struct servers *finder_servers(const struct finder *finder);
/* The kernel's debug files are huge, so without this they are fetched only for lack of kallsyms. */
void finder_want_kernel_lines(struct finder *finder);

/*
 * Never NULL; equal queries give the same pointer. The complaint about a program, library or vdso
 * becomes a warning. That about the kernel or a module does not, as kallsyms may still name it.
 */
const struct binary *finder_find(struct finder *finder, const struct binary_query *query);

/*
 * If a library is stored at that offset of a zip file, changes the two to a path that finder_find()
 * takes, "app.apk!/lib/libx.so", and the offset in the library.
 */
void finder_look_into_zip(struct finder *finder, const char **recorded_path, u64 *offset);

/*
 * A file that DWARF refers to (dwz, .dwo, .dwp), or NULL. A relative `path` starts at the folder
 * of `referrer`. `build_id` may be empty. The finder owns the result.
 */
const struct elf_file *finder_find_companion(struct finder *finder, const struct elf_file *referrer,
					     const char *path, const struct build_id *build_id);

/* Where Yocto, and distributions' debug packages, say that sources are. */
#define PACKAGED_SOURCES "/usr/src/debug"

/* The folders in and around --debug-dir that have PACKAGED_SOURCES below them. */
const string_list *finder_source_roots(struct finder *finder);

#define MAX_KALLSYMS_PATHS 3

struct kallsyms_path {
	enum kallsyms_kind kind;
	char *path; /* the caller frees it */
};

/* The symbol tables that may be of the recorded kernel, cheapest first. Gives their number. */
size_t finder_find_kallsyms(struct finder *finder, const struct build_id *build_id,
			    struct kallsyms_path places[MAX_KALLSYMS_PATHS]);
/* By build id; without one, by architecture, kernel release and host name. */
bool runs_recorded_kernel(const struct finder *finder, const struct build_id *build_id);
/* From a file of bare ELF notes, as sysfs has them. Empty if it cannot be had. */
struct build_id build_id_in_notes(const char *path);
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

/* Not while another thread finds files. */
const side_files *finder_side_files(const struct finder *finder);

/*
 * Where a file that the recorded program wrote, such as a JIT's map, would be: in the archive, else
 * under --symfs. The caller frees it. NULL if it cannot be there.
 */
char *finder_find_written_file(struct finder *finder, const char *recorded_path);
/* Where a process's perf-PID.map would be, for the caller to free; NULL if it cannot be there. */
char *finder_find_perf_map(struct finder *finder, s32 pid);
