/* probe on a board: points are found with the desk's debug files, and the board adds them. */
#pragma once

#include "cli/remote.h"
#include "probe/target.h"

/* A sysroot that holds what was fetched from the board. Zeroed when there is none. */
struct borrowed_root {
	char *path;
};

/* Whether the settings name files of the desk. A program is fetched, so it always does. */
bool remote_probe_needs_desk(const struct probe_settings *settings);
/* Points the settings at the board's program, kernel or module. */
struct error *remote_probe_borrow(struct remote *remote, struct probe_settings *settings,
				  struct borrowed_root *root);
/* Fit for CLEANUP. */
void borrowed_root_remove(struct borrowed_root *root);

/* The `find_returns` of a job, whose context is the struct remote. */
struct error *remote_probe_find_returns(void *context, const char *program, const char *function,
					struct buffer *text);
