/*
 * Changes to a build-id cache in perf's layout: ROOT/.build-id/ab/cdef is a link to the folder
 * ROOT/NAME/abcdef, which holds `elf`, `debug`, `vdso` or `kallsyms`. Each change is atomic, and
 * safe beside other threads and processes.
 */
#pragma once

#include "base/arena.h"
#include "base/vec.h"
#include "elf/elf.h"

#define CACHED_KERNEL_NAME "[kernel.kallsyms]"
#define NO_CACHE_MESSAGE "there is no build-id cache; set HOME, or give afar --buildid-dir DIR"

/* $PERF_BUILDID_DIR or ~/.debug, for the caller to free. NULL if neither, or for /dev/null. */
char *cache_store_default_root(void);

/*
 * Copies the file unless the cache has one of its build id that is as rich. `name` is its path in
 * recordings, or "[vdso]".
 */
struct error *cache_store_add(const char *root, const char *name, const struct elf_file *elf);
/* The same for the file at `path`, which is refused unless it has `expected`. That may be NULL. */
struct error *cache_store_add_path(const char *root, const char *name, const char *path,
				   const struct build_id *expected);
/* As cache_store_add(), but it takes the place of the program or debug file that is there. */
struct error *cache_store_replace(const char *root, const char *name, const struct elf_file *elf);
/* Replaces the table of an earlier boot, unless this one has its addresses hidden. */
struct error *cache_store_add_kallsyms(const char *root, const struct build_id *kernel,
				       struct bytes kallsyms);

/* Whether there is a sound file, or a kallsyms, of this build. */
bool cache_store_has(const char *root, const struct build_id *id);
/* No error if it is not there. */
struct error *cache_store_remove(const char *root, const struct build_id *id);

/* "NAME/abcdef", for the caller to free. */
char *cache_entry_name(const char *name, const struct build_id *id);

struct cache_entry {
	struct build_id id;
	const char *name;
};

typedef VEC(struct cache_entry) cache_entries;

/* Sorted by build id. The names are in `arena`, and the caller frees the list. */
cache_entries cache_store_list(const char *root, struct arena *arena);

/* ".build-id/ab/cdef" */
struct build_id_path {
	char text[sizeof(".build-id//") + 2 * BUILD_ID_MAX_SIZE];
};

struct build_id_path build_id_path(const struct build_id *id);
