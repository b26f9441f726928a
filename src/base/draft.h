/* A file that is written piece by piece, and appears whole or not at all. */
#pragma once

#include "base/buffer.h"
#include "base/error.h"

/* Zeroed when unopened. */
struct draft {
	struct buffer text; /* append here, and call draft_spill() now and then */
	u64 size;           /* of what has been written */

	const char *name;
	char *target; /* NULL for a pipe or a device, which takes each piece as it comes */
	char *temporary;
	int fd;
	bool is_open;
	struct error *error;
};

/* "-" is standard output. `path` must outlive the draft. */
struct error *draft_open(struct draft *draft, const char *path);
/* The same for a file that only its owner may read. */
struct error *draft_open_private(struct draft *draft, const char *path);
/* Writes `text` out if it has grown large. False once a write has failed. */
bool draft_spill(struct draft *draft);
/* As if appended to `text`, without the copy. After a failure, only free the draft. */
struct error *draft_write(struct draft *draft, const void *data, size_t size);
/* Gives the first failure, or puts the file in its place. */
struct error *draft_publish(struct draft *draft);
/* Leaves no trace of a draft that was not published. Fit for CLEANUP. */
void draft_free(struct draft *draft);
