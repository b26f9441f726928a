/* The compression around a tar file. */
#pragma once

#include "base/error.h"

enum packing {
	PACKING_NONE,
	PACKING_BZIP2,
	PACKING_GZIP,
	PACKING_XZ,
	PACKING_ZSTD
};

struct packed_stream;

/* `fd` stays the caller's; `name` is for messages. */
struct error *packed_open_reading(int fd, const char *name, struct packed_stream **result);
struct error *packed_open_writing(int fd, const char *name, enum packing packing,
				  struct packed_stream **result);
/* Reads up to `*size` bytes and says how many: 0 only at the end. */
struct error *packed_read(struct packed_stream *stream, void *data, size_t *size);
struct error *packed_write(struct packed_stream *stream, const void *data, size_t size);
/* Writes what was held back, and frees. `stream` may be NULL. */
struct error *packed_close(struct packed_stream *stream);
