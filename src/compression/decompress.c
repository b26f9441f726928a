#include "compression/decompress.h"

#include <libdeflate.h>
#include <lzma.h>
#include <zstd.h>
#include <zstd_errors.h>

#include "base/alloc.h"

#define XZ_MEMORY_LIMIT (256 * MIB)
#define FIRST_GUESS_RATIO 8
#define GROWTH_FACTOR 4

enum decompression_result {
	UNPACKED,
	NEEDS_ROOM,
	MALFORMED
};

/* The output: `size` is its room going in, and what was used coming out. */
struct space {
	u8 *data;
	size_t size;
};

static enum decompression_result unpack_deflate(enum compression kind, struct bytes input,
						struct space *output)
{
	struct libdeflate_decompressor *state = libdeflate_alloc_decompressor();

	if (!state)
		abort();

	enum libdeflate_result result = (kind == COMPRESSION_GZIP ? libdeflate_gzip_decompress
								  : libdeflate_zlib_decompress)(
		state, input.data, input.size, output->data, output->size, &output->size);

	libdeflate_free_decompressor(state);
	if (result == LIBDEFLATE_SUCCESS)
		return UNPACKED;
	return result == LIBDEFLATE_INSUFFICIENT_SPACE ? NEEDS_ROOM : MALFORMED;
}

static enum decompression_result unpack_xz(struct bytes input, struct space *output)
{
	lzma_stream stream = LZMA_STREAM_INIT;

	if (lzma_stream_decoder(&stream, XZ_MEMORY_LIMIT, 0) != LZMA_OK)
		abort();
	stream.next_in = input.data;
	stream.avail_in = input.size;
	stream.next_out = output->data;
	stream.avail_out = output->size;

	lzma_ret result = lzma_code(&stream, LZMA_FINISH);
	bool is_full = !stream.avail_out;

	output->size -= stream.avail_out;
	lzma_end(&stream);
	if (result == LZMA_STREAM_END)
		return UNPACKED;
	return result == LZMA_OK && is_full ? NEEDS_ROOM : MALFORMED;
}

static enum decompression_result unpack_zstd(struct bytes input, struct space *output)
{
	size_t result = ZSTD_decompress(output->data, output->size, input.data, input.size);

	if (ZSTD_isError(result))
		return ZSTD_getErrorCode(result) == ZSTD_error_dstSize_tooSmall ? NEEDS_ROOM
										: MALFORMED;
	output->size = result;
	return UNPACKED;
}

static enum decompression_result unpack(enum compression kind, struct bytes input,
					struct space *output)
{
	if (!input.size || kind == COMPRESSION_NONE)
		return MALFORMED;
	if (kind == COMPRESSION_XZ)
		return unpack_xz(input, output);
	return kind == COMPRESSION_ZSTD ? unpack_zstd(input, output)
					: unpack_deflate(kind, input, output);
}

static struct error *malformed(enum compression kind)
{
	return error_new("%s data is damaged or cut short", compression_name(kind));
}

/* NOLINTNEXTLINE(readability-non-const-parameter) */
struct error *decompress_exactly(enum compression kind, struct bytes input, u8 *output, size_t size)
{
	struct space space = { output, size };
	enum decompression_result outcome = unpack(kind, input, &space);

	if (outcome == MALFORMED)
		return malformed(kind);
	if (outcome == NEEDS_ROOM || space.size != size)
		return error_new("%s data does not unpack to the stated %zu bytes",
				 compression_name(kind), size);
	return NULL;
}

/* Sizes that the input states are not trusted: room grows only after real data has filled it. */
struct error *decompress_all(enum compression kind, struct bytes input, size_t limit,
			     struct bytes *output)
{
	u64 room = (u64)input.size * FIRST_GUESS_RATIO + 64 * KIB;

	*output = (struct bytes){ 0 };
	for (;; room *= GROWTH_FACTOR) {
		size_t size = (size_t)MIN(room, limit);
		struct space space = { malloc(MAX(size, 1)), size };

		if (!space.data)
			return error_system("unpacking %s data", compression_name(kind));

		enum decompression_result outcome = unpack(kind, input, &space);

		if (outcome == UNPACKED) {
			*output = (struct bytes){ xreallocarray(space.data, MAX(space.size, 1), 1),
						  space.size };
			return NULL;
		}
		free(space.data);
		if (outcome == MALFORMED)
			return malformed(kind);
		if (size == limit)
			return error_new("%s data unpacks to more than the limit of %zu bytes",
					 compression_name(kind), limit);
	}
}
