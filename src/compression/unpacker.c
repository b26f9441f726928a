#include "compression/unpacker.h"

#include <zstd.h>

struct error *unpacker_run(struct unpacker **unpacker, struct bytes *input, u8 *output, size_t room,
			   size_t *produced)
{
	ZSTD_inBuffer in = { input->data, input->size, 0 };
	ZSTD_outBuffer out = { output, room, 0 };

	if (!*unpacker && !(*unpacker = (struct unpacker *)ZSTD_createDStream()))
		return error_new("no memory for a zstd decoder");
	do {
		size_t result = ZSTD_decompressStream((ZSTD_DStream *)*unpacker, &out, &in);

		if (ZSTD_isError(result))
			return error_new("bad compressed data: %s", ZSTD_getErrorName(result));
	} while (in.pos < in.size && out.pos < out.size);
	*input = (struct bytes){ input->data + in.pos, in.size - in.pos };
	*produced = out.pos;
	return NULL;
}

void unpacker_free(struct unpacker *unpacker)
{
	ZSTD_freeDStream((ZSTD_DStream *)unpacker);
}
