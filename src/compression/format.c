#include "compression/format.h"

#include <string.h>

static bool has_magic(struct bytes input, const char *magic, size_t size)
{
	return input.size >= size && !memcmp(input.data, magic, size);
}

enum compression compression_of(struct bytes input)
{
	if (has_magic(input, "\x1f\x8b\x08", 3))
		return COMPRESSION_GZIP;
	if (has_magic(input, "\xfd\x37zXZ\0", 6))
		return COMPRESSION_XZ;
	if (has_magic(input, "\x28\xb5\x2f\xfd", 4))
		return COMPRESSION_ZSTD;
	return COMPRESSION_NONE;
}

const char *compression_name(enum compression kind)
{
	static const char *const names[] = { [COMPRESSION_NONE] = "uncompressed",
					     [COMPRESSION_ZLIB] = "zlib",
					     [COMPRESSION_GZIP] = "gzip",
					     [COMPRESSION_XZ] = "xz",
					     [COMPRESSION_ZSTD] = "zstd" };

	return names[kind];
}

struct error *compression_not_built(enum compression kind)
{
	return error_new("%s decompression is not in this build; use the full build of afar",
			 compression_name(kind));
}
