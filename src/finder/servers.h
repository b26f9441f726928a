/* The debuginfod servers of $DEBUGINFOD_URLS. Thread-safe. The board build has none. */
#pragma once

#include "base/build_id.h"
#include "base/notes.h"

enum served_kind {
	SERVED_DEBUG_FILE,
	SERVED_EXECUTABLE,
	SERVED_SOURCE
};

/* Told now and then, from any thread, how many files are on their way and what has come in all. */
typedef void download_watcher(void *context, unsigned files, u64 bytes);

struct servers;

/* NULL if there are none. Cheap: nothing is loaded or asked yet. `watcher` may be NULL. */
struct servers *servers_new(struct notes *notes, download_watcher *watcher, void *context);
void servers_free(struct servers *servers);

struct served_file {
	char *path;          /* in debuginfod's cache, for the caller to free; or NULL */
	const char *refusal; /* why not; lives as long as the servers */
};

/* `source_path` is for SERVED_SOURCE. After one wait in vain, only the cache is asked. */
struct served_file servers_fetch(struct servers *servers, enum served_kind kind,
				 const struct build_id *id, const char *source_path);
