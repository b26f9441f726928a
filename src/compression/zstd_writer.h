/* Writes zstd with a checksum, which libarchive 3.6 cannot be told to add. */
#pragma once

#include "base/error.h"

struct zstd_writer;

/* `fd` stays the caller's; `name` is for messages. */
struct zstd_writer *zstd_writer_new(int fd, const char *name);
struct error *zstd_write(struct zstd_writer *writer, const void *data, size_t size);
/* Writes what was held back, and frees. */
struct error *zstd_writer_close(struct zstd_writer *writer);
