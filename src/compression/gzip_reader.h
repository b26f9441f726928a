/* Reads gzip through zlib, since libarchive does not check a gzip file's CRC. */
#pragma once

#include "base/error.h"

struct gzip_reader;

/* `fd` stays the caller's; `name` is for messages. */
struct error *gzip_reader_open(int fd, const char *name, struct gzip_reader **result);
/* Reads up to `*size` bytes and says how many: 0 only at the end, once the CRC has matched. */
struct error *gzip_read(struct gzip_reader *reader, void *data, size_t *size);
void gzip_reader_close(struct gzip_reader *reader);
