/* One search for the files of a binary: what the finder, its sources and its checks share. */
#pragma once

#include <sys/utsname.h>

#include "base/once.h"
#include "finder/archived.h"
#include "finder/binary.h"
#include "finder/search_paths.h"

#define MAX_CACHES 3

/* A build-id cache: `folder` inside `root`. */
struct cache {
	const char *root, *folder;
};

/* A module in /lib/modules/RELEASE. */
struct installed_module {
	const char *name, *path;
};

/* A file under --debug-dir. */
struct tree_file {
	const char *path;
	struct build_id build_id;
	u32 section_layout, segment_layout; /* as in a code id, if it has no build id */
	bool is_elf;
};

struct tree_index {
	struct once made;
	VEC(struct tree_file) files;
	string_list source_roots;
	struct arena paths;
};

/* Between the path of a zip file and the name of its member, as Android writes them. */
#define ZIP_MEMBER_MARK "!/"

struct zipped_library {
	u64 offset, size;
	const char *recorded_path; /* with the member's name */
};

typedef VEC(struct zipped_library) zipped_libraries;

struct zip_file {
	const char *path;
	zipped_libraries libraries; /* none for any other kind of file */
};

struct zip_index {
	pthread_mutex_t lock;
	struct interner recorded_paths;
	VEC(struct zip_file) files; /* by those */
	struct arena names;
};

void zip_index_free(struct zip_index *zips);

struct finder {
	const struct search_paths *paths;
	const struct origin *origin;
	struct warnings *warnings;
	struct utsname host;
	const char *root; /* --symfs without a last slash; "" if there is none */
	struct cache caches[MAX_CACHES];
	size_t cache_count;
	struct arena settings;

	pthread_mutex_t lock; /* for the next five */
	struct interner queries;
	VEC(struct search *) searches; /* by query */
	VEC(struct elf_file *) companions;
	side_files side_files;
	struct arena side_names;

	struct tree_index tree;
	struct zip_index zips;
	struct servers *servers;
	atomic_bool wants_kernel_lines;

	struct once modules_listed;
	VEC(struct installed_module) modules;
	struct arena module_names;
};

struct search {
	struct binary binary;
	struct finder *finder;
	struct binary_query query; /* its path has lost " (deleted)" */
	const char *recorded_path;
	bool was_deleted;
	struct build_id wanted; /* the recorded one, else that of the first file taken */
	struct once done;
	VEC(struct elf_file *) files;
	struct arena arena;
};

/* Each offers the files it knows of to search_try(). They are asked in order. */
typedef void file_source(struct search *search);

file_source offer_given_vmlinux, offer_recorded_path, offer_module_files, offer_running_vdso,
	offer_caches, offer_debug_by_build_id, offer_debug_link, offer_debug_by_path,
	offer_installed_vmlinux, offer_installed_vdso, offer_flat_sysroot, offer_archived,
	offer_attached, offer_debug_dirs, offer_served, offer_zipped;

/* Whether the right file can be told from others wherever it lies. */
static inline bool search_has_id(const struct search *search)
{
	return search->wanted.size || code_id_has_hashes(&search->query.code_id);
}

/* True once no further file could add anything. */
bool search_is_complete(const struct search *search);
/* Takes the file at a path inside `root` if it is the right one and adds something. */
void search_try_in(struct search *search, const char *root, const char *path);
/* The same inside --symfs. */
void search_try(struct search *search, const char *format, ...) PRINTF_LIKE(2, 3);
/* The same for an open file, which the search then owns. */
void search_try_file(struct search *search, struct elf_file *elf);
void search_refuse(struct search *search, const char *path, const char *reason, const char *remedy);
void search_refuse_unreadable(struct search *search, const char *path, const struct error *error);
/* A place that has no such file, which is no cause for complaint. */
void search_miss(struct search *search, const char *place, const char *reason);
void search_try_cache(struct search *search, const struct cache *cache);

/* By build id, or without one by the longest ending of `path`. NULL if there is none. */
const char *debug_dirs_companion(struct finder *finder, const char *path,
				 const struct build_id *id);
/* Frees `archived_name`. */
void finder_remember_side_file(struct finder *finder, char *archived_name, const char *path);
bool finder_is_archived(const struct finder *finder, const char *path);

struct refusal {
	const char *reason; /* NULL if the file is the right one */
	const char *remedy;
	bool is_other_build;
};

struct refusal check_candidate(struct search *search, const struct elf_file *elf);

/* What .gnu_debuglink says. */
struct debug_link {
	const char *name; /* NULL if there is none */
	u32 crc;
};

struct debug_link debug_link_of(const struct elf_file *elf);

/* The recording names another host and another kernel release, so no container explains it. */
bool recorded_elsewhere(const struct finder *finder);
