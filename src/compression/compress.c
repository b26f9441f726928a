#include "compression/compress.h"

#include <libdeflate.h>

/* Higher levels take much longer, and save little on profiles. */
#define LEVEL 3

void compress_gzip(const struct buffer *input, struct buffer *out)
{
	struct libdeflate_compressor *compressor = libdeflate_alloc_compressor(LEVEL);

	if (!compressor)
		abort(); /* out of memory, as in alloc.h */

	size_t room = libdeflate_gzip_compress_bound(compressor, input->size);
	char *end = buffer_room(out, room);

	out->size += libdeflate_gzip_compress(compressor, input->data, input->size, end, room);
	libdeflate_free_compressor(compressor);
}
