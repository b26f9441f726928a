/* One search for a source file: what the source finder and its places share. */
#pragma once

#include "base/file.h"
#include "base/once.h"
#include "finder/source_files.h"

struct source_search {
	struct source_file file;
	const struct source_paths *paths;
	struct source_query query;
	const char *simple_path; /* path_simplified() of the query's */
	struct file_content content;
	struct once done;
	struct arena arena;
};

/* Each offers the files it knows of to source_search_try(). They are asked in order. */
typedef void source_place(struct source_search *search);

source_place offer_under_prefix, offer_in_source_folders, offer_under_sysroot, offer_compiled_path,
	offer_archived_source, offer_served_source;

/*
 * Considers the file at `path` inside `root`, which is "" for the host's. The first file that can
 * be read is kept, and gives way only to one with the right checksum.
 */
void source_search_try(struct source_search *search, const char *root, const char *path);
