/* Attaches a file that a process is still writing, part by part. See perfdata/supplements.h. */
#pragma once

#include "perfdata/encoder.h"

/* Zeroed before the first part. */
struct growing_file {
	u64 attached;      /* bytes */
	u64 end_hash;      /* of the last of them, which tell if the file was written anew */
	bool must_restart; /* readers are to drop all parts so far */
	bool has_stopped;
};

/*
 * Attaches what the file has gained, as the content of `attachment`, and takes that from `room`. Of
 * a JIT map only whole lines go. `fd` may be -1.
 */
void growing_file_attach(struct growing_file *file, int fd, struct attachment attachment, u64 *room,
			 struct encoder *attachments);
