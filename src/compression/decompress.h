/* Decompression of whole buffers. */
#pragma once

#include "compression/format.h"

/* For input whose exact size is known. */
struct error *decompress_exactly(enum compression kind, struct bytes input, u8 *output,
				 size_t size);
/* The caller frees `output->data`. Refuses to produce more than `limit` bytes. */
struct error *decompress_all(enum compression kind, struct bytes input, size_t limit,
			     struct bytes *output);
