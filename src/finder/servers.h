/* The debuginfod servers of $DEBUGINFOD_URLS. Thread-safe. The board build has none. */
#pragma once

#include "base/build_id.h"
#include "base/built_with.h"
#include "base/warnings.h"
#include "finder/served_check.h"

/* Told now and then, from any thread, how many files are on their way and what has come in all. */
typedef void download_watcher(void *context, unsigned files, u64 bytes);

struct servers;

/* NULL if there are none. Cheap: nothing is loaded or asked yet. `watcher` may be NULL. */
struct servers *servers_new(struct warnings *warnings, download_watcher *watcher, void *context);
void servers_free(struct servers *servers);

struct served_file {
	char *path;          /* in debuginfod's cache, for the caller to free; or NULL */
	const char *refusal; /* why not; lives as long as the servers */
	const char *remedy;  /* likewise; NULL unless a server failed, and so may have the file */
};

/*
 * A wrong answer is refused and not cached. After one wait in vain, only the cache is asked.
 * A source's path can be a secret, so it is sent only if the DWARF that holds it was served too.
 */
struct served_file servers_fetch(struct servers *servers, struct served_request request);
