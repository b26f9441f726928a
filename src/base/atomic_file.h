/* A file that is written piece by piece, and appears whole or not at all. */
#pragma once

#include "base/buffer.h"
#include "base/error.h"

/* Zeroed when unopened. */
struct atomic_file {
	struct buffer text; /* append here, and call atomic_file_spill() now and then */
	u64 size;           /* of what has been written */

	const char *name;
	char *target; /* NULL for a pipe or a device, which takes each piece as it comes */
	char *temporary;
	int fd;
	bool is_open;
	struct error *error;
};

/* "-" is standard output. `path` must outlive the atomic file. */
struct error *atomic_file_open(struct atomic_file *output, const char *path);
/* The same for a file that only its owner may read. */
struct error *atomic_file_open_private(struct atomic_file *output, const char *path);
/* Writes `text` out if it has grown large. False once a write has failed. */
bool atomic_file_spill(struct atomic_file *output);
/* As if appended to `text`, without the copy. After a failure, only free the atomic file. */
struct error *atomic_file_write(struct atomic_file *output, const void *data, size_t size);
/* Gives the first failure, or puts the file in its place. */
struct error *atomic_file_publish(struct atomic_file *output);
/* Leaves no trace of an atomic file that was not published. Fit for CLEANUP. */
void atomic_file_free(struct atomic_file *output);
