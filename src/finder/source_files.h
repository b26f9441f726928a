/* Finds the source files that DWARF names, and gives their lines. Thread-safe. */
#pragma once

#include "finder/finder.h"

/* Where the user told us to look. Zeroed, it means only the paths that DWARF gives. */
struct source_paths {
	const char *symfs;
	string_list folders;   /* --source-dir: each is tried with the longest ending of the path */
	const char *prefix;    /* --prefix: put before absolute paths ... */
	unsigned prefix_strip; /* ... after --prefix-strip has taken off so many folders */
	struct finder *finder; /* for its archive and its debuginfod servers */
};

/* An error if a folder is not there, which is a mistake on the command line. */
struct error *source_paths_check(const struct source_paths *paths);

struct source_query {
	const char *path;         /* as in DWARF, joined with DW_AT_comp_dir */
	const u8 *md5;            /* or NULL */
	struct build_id build_id; /* of the binary, for places that know files by it; or empty */
};

struct source_file {
	const char *path; /* on this machine; NULL if it was not found */
	bool has_changed; /* its checksum is not the one that was compiled */
	/* If it is missing or has changed: the file, the paths tried and the remedy. Else NULL. */
	const char *complaint;
	VEC(struct attempt) attempts;
	VEC(struct bytes) lines; /* without their line ends */
};

struct source_finder;

/* `paths` must outlive the finder. Complaints also go to `warnings`, which may be NULL. */
struct source_finder *source_finder_new(const struct source_paths *paths,
					struct warnings *warnings);
void source_finder_free(struct source_finder *finder);

/* Never NULL; equal queries give the same pointer, which the finder owns. */
const struct source_file *source_finder_find(struct source_finder *finder,
					     const struct source_query *query);

/* Lines are counted from 1. False if the file has no such line. The text is untrusted. */
static inline bool source_file_line(const struct source_file *file, u64 number, struct bytes *line)
{
	if (!number || number > file->lines.count)
		return false;
	*line = file->lines.items[number - 1];
	return true;
}
