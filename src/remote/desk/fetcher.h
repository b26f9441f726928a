/* Fetches a board's files, one at a time: those that are asked for, and sampled ones for the cache.
 */
#pragma once

#include "finder/finder.h"
#include "remote/desk/link.h"

struct sampled_file {
	const char *path;
	struct build_id id;
};

struct fetcher {
	/* Set by its owner. */
	struct link *link;
	const char *cache_root; /* NULL if no sampled file is to be fetched */
	struct search_paths paths;
	const char *own_build;
	struct warnings *warnings;

	VEC(struct sampled_file) sampled;
	size_t done, due; /* counts of `sampled` */
	struct interner seen;
	struct origin origin;
	struct finder *finder;
	struct arena arena;

	/* Of the present or the last file. */
	bool is_busy, is_for_cache;
	int fd;
	u64 size;
	struct error *failure;
	const char *real_path;
};

void fetcher_free(struct fetcher *fetcher);

/* Notes a file that a recording needs. It waits for fetcher_release(), to spare the measured load.
 */
void fetcher_note(struct fetcher *fetcher, const char *path, const struct build_id *id);
void fetcher_release(struct fetcher *fetcher);
/* Starts writing a file to `fd`, unless `is_busy`. The outcome is in `failure` and `real_path`. */
void fetcher_begin(struct fetcher *fetcher, const char *path, int fd);
/* MESSAGE_FILE_PART or MESSAGE_FILE_END. */
void fetcher_take(struct fetcher *fetcher, const struct message *message);
