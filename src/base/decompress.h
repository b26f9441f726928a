/* Decompression of whole buffers. The board build has none, and each call says so. */
#pragma once

#include "base/error.h"

enum compression {
	COMPRESSION_NONE,
	COMPRESSION_ZLIB,
	COMPRESSION_GZIP,
	COMPRESSION_XZ,
	COMPRESSION_ZSTD
};

/* By magic number: gzip, xz, zstd or none. */
enum compression compression_of(struct bytes input);
const char *compression_name(enum compression kind);
/* For input whose exact size is known. */
struct error *decompress_exactly(enum compression kind, struct bytes input, u8 *output,
				 size_t size);
/* The caller frees `output->data`. Refuses to produce more than `limit` bytes. */
struct error *decompress_all(enum compression kind, struct bytes input, size_t limit,
			     struct bytes *output);
