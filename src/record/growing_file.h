/* Attaches a file that a process is still writing, part by part. See perfdata/supplements.h. */
#pragma once

#include "perfdata/attachments.h"

/* The start of a file. */
struct file_prefix {
	u64 size;
	u64 end_hash; /* of its last bytes, which tell if the file was written anew */
};

/* Zeroed before the first part. */
struct growing_file {
	struct file_prefix attached, seen;
	bool must_restart; /* readers are to drop all parts so far */
	bool has_stopped;
};

/*
 * Attaches what the file had gained by the call before, and takes that from `room`. Newer bytes may
 * be those of a program whose exec the caller has yet to hear of. Of a JIT map only whole lines go.
 * `fd` may be -1.
 */
void growing_file_attach(struct growing_file *file, int fd, struct attachment attachment, u64 *room,
			 struct encoder *attachments);
