/* Growing output, with the formatting that printf is too slow for. A zeroed buffer is empty. */
#pragma once

#include <stdarg.h>

#include "base/vec.h"

struct buffer {
	char *data;
	size_t size, capacity;
};

/* Room for `size` more bytes at the end. The caller adds what it used to `size`. */
static inline char *buffer_room(struct buffer *buffer, size_t size)
{
	if (unlikely(size >= buffer->capacity - buffer->size))
		buffer->data =
			vec_grow(buffer->data, &buffer->capacity, buffer->size + size + 1, 1);
	return buffer->data + buffer->size;
}

static inline void buffer_add(struct buffer *buffer, const void *data, size_t size)
{
	if (size)
		memcpy(buffer_room(buffer, size), data, size);
	buffer->size += size;
}

static inline void buffer_char(struct buffer *buffer, char c)
{
	*buffer_room(buffer, 1) = c;
	buffer->size++;
}

static inline void buffer_string(struct buffer *buffer, const char *text)
{
	buffer_add(buffer, text, strlen(text));
}

static inline void buffer_repeat(struct buffer *buffer, char c, size_t count)
{
	memset(buffer_room(buffer, count), c, count);
	buffer->size += count;
}

/* Unsigned LEB128, which Protocol Buffers call a varint. */
static inline void buffer_uleb(struct buffer *buffer, u64 value)
{
	char *at = buffer_room(buffer, 10);

	for (; value >= 0x80; value >>= 7)
		*at++ = (char)(value | 0x80);
	*at++ = (char)value;
	buffer->size = (size_t)(at - buffer->data);
}

/* In these, `width` is printf's: pad with spaces on the left, or on the right if negative. */
void buffer_unsigned(struct buffer *buffer, u64 value, int width);
void buffer_signed(struct buffer *buffer, s64 value, int width);
void buffer_hex(struct buffer *buffer, u64 value, int width);
/* "%0*u" */
void buffer_zero_padded(struct buffer *buffer, u64 value, unsigned digits);
/* Pads what was added since `start` to `width`. */
void buffer_pad(struct buffer *buffer, size_t start, int width);

/* Text from a recording or a binary: control characters, C1 too, come out as \xNN. */
void buffer_untrusted(struct buffer *buffer, const char *text, size_t length);
void buffer_name(struct buffer *buffer, const char *name, int width);

void buffer_printf(struct buffer *buffer, const char *format, ...) PRINTF_LIKE(2, 3);
void buffer_vprintf(struct buffer *buffer, const char *format, va_list arguments) PRINTF_LIKE(2, 0);

static inline struct bytes buffer_bytes(const struct buffer *buffer)
{
	return (struct bytes){ (const u8 *)buffer->data, buffer->size };
}

/* The content with a NUL after it, valid until the next change. */
const char *buffer_text(struct buffer *buffer);
void buffer_free(struct buffer *buffer);
