/* Attaches a file that a process is still writing, part by part. See perfdata/supplements.h. */
#pragma once

#include "perfdata/writer.h"
#include "record/size_limit.h"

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
	struct encoder index; /* of the supplements that hold `attached` */
};

/*
 * Sends what the file had gained by the call before. Newer bytes may be those of a program whose
 * exec the caller has yet to hear of. Of a JIT map only whole lines go. `fd` may be -1.
 */
void growing_file_send(struct growing_file *file, int fd, struct attachment attachment,
		       struct size_limit *limit, struct writer *writer);
/* How many of the file's first bytes were sent, and are still the same. */
u64 growing_file_sent_size(const struct growing_file *file, int fd);
/* Forgets the parts, and frees them. */
void growing_file_reset(struct growing_file *file, bool must_restart);
