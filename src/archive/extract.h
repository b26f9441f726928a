/* Unpacks a tar file that nobody vouches for. */
#pragma once

#include "base/error.h"

#define MAX_ARCHIVE_MEMBERS 200000

/*
 * Writes only inside `folder`, which must exist and be the caller's alone. A member whose name or
 * link leads outside is an error. `left` is how many bytes may still come out of a compression, and
 * is lessened. `name` is for messages.
 */
struct error *archive_extract(int fd, const char *name, const char *folder, u64 *left);
