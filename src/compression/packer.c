#include "compression/packer.h"

#include <zstd.h>

struct error *packer_new(unsigned level, struct packer **packer)
{
	ZSTD_CStream *stream = ZSTD_createCStream();

	if (!stream)
		return error_new("no memory for a zstd encoder");
	ZSTD_CCtx_setParameter(stream, ZSTD_c_compressionLevel, (int)level);
	*packer = (struct packer *)stream;
	return NULL;
}

struct error *packer_run(struct packer *packer, struct bytes input, struct buffer *out)
{
	ZSTD_inBuffer in = { input.data, input.size, 0 };
	const size_t room = ZSTD_compressBound(input.size);

	for (size_t left = 1; left;) {
		ZSTD_outBuffer packed = { buffer_room(out, room), room, 0 };

		left = ZSTD_compressStream2((ZSTD_CStream *)packer, &packed, &in, ZSTD_e_flush);
		if (ZSTD_isError(left))
			return error_new("cannot compress: %s", ZSTD_getErrorName(left));
		out->size += packed.pos;
	}
	return NULL;
}

void packer_free(struct packer *packer)
{
	ZSTD_freeCStream((ZSTD_CStream *)packer);
}
