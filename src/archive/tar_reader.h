/* Reads the members of a tar file, which may be compressed, one after another. */
#pragma once

#include "archive/tar_format.h"
#include "base/buffer.h"
#include "compression/packing.h"

struct tar_reader {
	const char *path;
	int fd;
	struct packed_stream *packed; /* NULL for a plain tar */
	u64 offset, limit;            /* in the uncompressed stream */
	u64 left;                     /* of the member's content */
	struct buffer name, target, extension;
};

struct tar_member {
	const char *name; /* NULL after the last; lasts until the next, as does `target` */
	const char *target;
	enum tar_type type;
	u64 size, modified;
};

/* Whether a regular file starts as a tar file or as one of the compressions does. */
bool tar_may_be(int fd);

/* `fd` stays the caller's. A compressed file may expand to `limit` bytes. */
struct error *tar_reader_open(struct tar_reader *reader, int fd, const char *path, u64 limit);
/* Skips what is left of the member before. */
struct error *tar_next(struct tar_reader *reader, struct tar_member *member);
/* Writes the member's content to `fd`. `name` is for messages. */
struct error *tar_copy(struct tar_reader *reader, int fd, const char *name);
/* Fit for CLEANUP on a zeroed one. */
void tar_reader_close(struct tar_reader *reader);
