#include "compression/zstd_writer.h"

#include <zstd.h>

#include "base/alloc.h"
#include "base/file.h"

struct zstd_writer {
	ZSTD_CCtx *context;
	int fd;
	const char *name;
	u8 packed[128 * KIB];
};

struct zstd_writer *zstd_writer_new(int fd, const char *name)
{
	struct zstd_writer *writer = NEW(struct zstd_writer);

	writer->context = ZSTD_createCCtx();
	if (!writer->context)
		abort(); /* out of memory, as in alloc.h */
	ZSTD_CCtx_setParameter(writer->context, ZSTD_c_checksumFlag, 1);
	writer->fd = fd;
	writer->name = name;
	return writer;
}

static struct error *compress(struct zstd_writer *writer, ZSTD_inBuffer input,
			      ZSTD_EndDirective directive)
{
	size_t held_back;

	do {
		ZSTD_outBuffer output = { writer->packed, sizeof(writer->packed) };

		held_back = ZSTD_compressStream2(writer->context, &output, &input, directive);
		if (ZSTD_isError(held_back))
			return error_new("%s: %s", writer->name, ZSTD_getErrorName(held_back));
		TRY(write_all(writer->fd, writer->packed, output.pos, writer->name));
	} while (input.pos < input.size || (directive == ZSTD_e_end && held_back));
	return NULL;
}

struct error *zstd_write(struct zstd_writer *writer, const void *data, size_t size)
{
	return compress(writer, (ZSTD_inBuffer){ data, size }, ZSTD_e_continue);
}

struct error *zstd_writer_close(struct zstd_writer *writer)
{
	struct error *error = compress(writer, (ZSTD_inBuffer){ 0 }, ZSTD_e_end);

	ZSTD_freeCCtx(writer->context);
	free(writer);
	return error;
}
