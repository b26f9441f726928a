/* A line on the terminal that shows how far slow work has come. */
#pragma once

#include "base/types.h"

struct progress;

/* Shows nothing for the first half second. NULL, which the others accept, without a terminal. */
struct progress *progress_start(const char *path);
/* `context` is the progress. `done` runs from 0 to 1, or is negative if the end is not known. */
void progress_update(void *context, double done);
/* A download_watcher. */
void progress_update_downloads(void *context, unsigned files, u64 bytes);
/* Erases the line. */
void progress_stop(struct progress *progress);
