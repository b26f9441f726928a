/* The kernel's tracepoints. */
#pragma once

#include <dirent.h>

#include "base/arena.h"
#include "base/error.h"
#include "base/vec.h"

struct tracepoint_name {
	const char *system, *name;
};

typedef VEC(struct tracepoint_name) tracepoint_list;

/* Where tracefs is, after mounting it if need be. The caller frees it. */
struct error *tracefs_find(char **folder);
/*
 * The same, but a mount that it makes shows nowhere, and lasts until `holder` is closed. That is
 * NULL if it made none, and may be set on failure too.
 */
struct error *tracefs_borrow(char **folder, DIR **holder);
/* Appends, sorted, the tracepoints that match two shell patterns. */
void tracefs_match(const char *folder, const char *system_pattern, const char *name_pattern,
		   struct arena *arena, tracepoint_list *matches);
/* The value for attr.config. */
struct error *tracefs_id(const char *folder, const struct tracepoint_name *tracepoint, u64 *id);
