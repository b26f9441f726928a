/* Compression of whole buffers. */
#pragma once

#include "base/buffer.h"

/* Appends `input` as one gzip member. Equal input gives equal output. */
void compress_gzip(const struct buffer *input, struct buffer *out);
