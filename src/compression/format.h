/* The forms of compression, which every build can tell apart. */
#pragma once

#include "base/built_with.h"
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
/* What a build without decompression says. */
struct error *compression_not_built(enum compression kind);
