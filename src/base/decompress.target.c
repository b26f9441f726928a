#include "base/decompress.h"

static struct error *not_in_this_build(enum compression kind)
{
	return error_new("%s decompression is not in this build; use the full build of afar",
			 compression_name(kind));
}

struct error *decompress_exactly(enum compression kind, struct bytes input UNUSED,
				 u8 *output UNUSED, size_t size UNUSED)
{
	return not_in_this_build(kind);
}

struct error *decompress_all(enum compression kind, struct bytes input UNUSED, size_t limit UNUSED,
			     struct bytes *output)
{
	*output = (struct bytes){ 0 };
	return not_in_this_build(kind);
}
