/* The two wire types of Protocol Buffers that pprof uses. */
#pragma once

#include "base/buffer.h"

#define PROTOBUF_WITH_LENGTH 2

/* Zero is what an absent field means. */
static inline void protobuf_number(struct buffer *out, unsigned field, u64 value)
{
	if (value) {
		buffer_uleb(out, field << 3);
		buffer_uleb(out, value);
	}
}

/* Moves a message, a string or a packed list into `out`, and empties `content`. */
static inline void protobuf_move(struct buffer *out, unsigned field, struct buffer *content)
{
	buffer_uleb(out, field << 3 | PROTOBUF_WITH_LENGTH);
	buffer_uleb(out, content->size);
	buffer_add(out, content->data, content->size);
	content->size = 0;
}
