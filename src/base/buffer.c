#include "base/buffer.h"

#include <stdio.h>

#define LONGEST_NUMBER 20

static const char hex_digits[] = "0123456789abcdef";

/* Adds a field for `length` characters padded to `width`, and gives the end of their place. */
static inline char *add_field(struct buffer *buffer, size_t length, int width, char pad)
{
	size_t size = MAX(length, (size_t)abs(width));
	char *field = buffer_room(buffer, MAX(size, 32));

	/* A store of fixed size needs no call. */
	if (likely(size <= 32))
		memset(field, pad, 32);
	else
		memset(field, pad, size);
	buffer->size += size;
	return field + (width < 0 ? length : size);
}

static inline size_t decimal_length(u64 value)
{
	size_t length = 1;

	for (u64 limit = 10; length < LONGEST_NUMBER && value >= limit; limit *= 10)
		length++;
	return length;
}

static inline char *decimal_before(char *end, u64 value)
{
	for (; value >= 100; value /= 100) {
		unsigned pair = (unsigned)(value % 100);

		*--end = (char)('0' + pair % 10);
		*--end = (char)('0' + pair / 10);
	}
	*--end = (char)('0' + (unsigned)value % 10);
	if (value >= 10)
		*--end = (char)('0' + (unsigned)value / 10);
	return end;
}

void buffer_unsigned(struct buffer *buffer, u64 value, int width)
{
	if (value < 10 && !width)
		buffer_char(buffer, (char)('0' + value));
	else
		decimal_before(add_field(buffer, decimal_length(value), width, ' '), value);
}

void buffer_signed(struct buffer *buffer, s64 value, int width)
{
	const u64 size = -(u64)value;

	if (value >= 0)
		buffer_unsigned(buffer, (u64)value, width);
	else
		decimal_before(add_field(buffer, decimal_length(size) + 1, width, ' '), size)[-1] =
			'-';
}

void buffer_zero_padded(struct buffer *buffer, u64 value, unsigned digits)
{
	decimal_before(add_field(buffer, decimal_length(value), (int)digits, '0'), value);
}

void buffer_hex(struct buffer *buffer, u64 value, int width)
{
	size_t length = (size_t)(67 - __builtin_clzll(value | 1)) / 4;

	for (char *end = add_field(buffer, length, width, ' '); length--; value >>= 4)
		*--end = hex_digits[value & 15];
}

void buffer_pad(struct buffer *buffer, size_t start, int width)
{
	size_t length = buffer->size - start;

	if (length >= (size_t)abs(width))
		return;

	size_t missing = (size_t)abs(width) - length;

	buffer_repeat(buffer, ' ', missing);
	if (width > 0) {
		memmove(buffer->data + start + missing, buffer->data + start, length);
		memset(buffer->data + start, ' ', missing);
	}
}

/* How many bytes at `at` make up a control character; 0 if none starts there. */
static inline size_t control_length(const u8 *at, const u8 *end)
{
	if (*at < 0x20 || *at == 0x7f)
		return 1;
	return *at == 0xc2 && end - at > 1 && at[1] >= 0x80 && at[1] < 0xa0 ? 2 : 0;
}

void buffer_untrusted(struct buffer *buffer, const char *text, size_t length)
{
	const u8 *at = (const u8 *)text, *end = at + length;

	while (at < end) {
		const u8 *plain = at;
		size_t control = 0;

		while (at < end && !(control = control_length(at, end)))
			at++;
		buffer_add(buffer, plain, (size_t)(at - plain));
		for (; control; control--)
			buffer_printf(buffer, "\\x%02x", *at++);
	}
}

void buffer_name(struct buffer *buffer, const char *name, int width)
{
	size_t start = buffer->size;

	buffer_untrusted(buffer, name, strlen(name));
	buffer_pad(buffer, start, width);
}

void buffer_vprintf(struct buffer *buffer, const char *format, va_list arguments)
{
	va_list again;

	va_copy(again, arguments);
	char *room = buffer_room(buffer, 64);
	size_t left = buffer->capacity - buffer->size;
	int length = vsnprintf(room, left, format, arguments);

	if (length > 0 && (size_t)length >= left)
		vsnprintf(buffer_room(buffer, (size_t)length), (size_t)length + 1, format, again);
	buffer->size += (size_t)MAX(length, 0);
	va_end(again);
}

void buffer_printf(struct buffer *buffer, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	buffer_vprintf(buffer, format, arguments);
	va_end(arguments);
}

const char *buffer_text(struct buffer *buffer)
{
	*buffer_room(buffer, 1) = '\0';
	return buffer->data;
}

void buffer_free(struct buffer *buffer)
{
	free(buffer->data);
	*buffer = (struct buffer){ 0 };
}
