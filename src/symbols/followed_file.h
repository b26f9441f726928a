/* A file that a running program keeps adding to, while its samples come live or through a pipe. */
#pragma once

#include "base/buffer.h"
#include "base/error.h"

/* Zeroed when fresh, but for `path`, which it owns and which may be NULL. */
struct followed_file {
	char *path;
	u64 inode, size; /* as far as it has been read */
};

/*
 * Appends what is new, and nothing while there is no such file. Sets `restarted` if that is the
 * start of another file, or of one that was cut.
 */
struct error *followed_file_read(struct followed_file *file, size_t limit, struct buffer *added,
				 bool *restarted);
