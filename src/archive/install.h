/* Moves what an unpacked archive holds to where commands look without being told. */
#pragma once

#include "archive/unpacked.h"
#include "base/warnings.h"

/* Adds its files to the cache at `root`, where richer ones stay. Says how many builds it had. */
struct error *unpacked_fill_cache(const struct unpacked *unpacked, const char *root,
				  struct warnings *warnings, size_t *count);
/* Copies its recording, a file or a folder, to `path`. */
struct error *unpacked_copy_recording(const struct unpacked *unpacked, const char *path);
/* Whether it has files that a cache cannot hold: sources, and those with no build id. */
bool unpacked_has_more(const struct unpacked *unpacked);
