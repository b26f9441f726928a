/* The two wire types of Protocol Buffers that pprof uses. */
#pragma once

#include "base/buffer.h"

#define PROTOBUF_WITH_LENGTH 2
#define LONGEST_VARINT 10

/* Bare, as in a packed list. */
static inline void protobuf_varint(struct buffer *out, u64 value)
{
	char *at = buffer_room(out, LONGEST_VARINT);

	for (; value >= 0x80; value >>= 7)
		*at++ = (char)(value | 0x80);
	*at++ = (char)value;
	out->size = (size_t)(at - out->data);
}

/* Zero is what an absent field means. */
static inline void protobuf_number(struct buffer *out, unsigned field, u64 value)
{
	if (value) {
		protobuf_varint(out, field << 3);
		protobuf_varint(out, value);
	}
}

/* Moves a message, a string or a packed list into `out`, and empties `content`. */
static inline void protobuf_move(struct buffer *out, unsigned field, struct buffer *content)
{
	protobuf_varint(out, field << 3 | PROTOBUF_WITH_LENGTH);
	protobuf_varint(out, content->size);
	buffer_add(out, content->data, content->size);
	content->size = 0;
}
