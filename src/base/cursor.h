/*
 * Bounds-checked reading of binary data in either byte order. A read past the end gives zero and
 * sets `failed` for good, so a parser can read a whole structure and check once.
 */
#pragma once

#include <endian.h>
#include <string.h>

#include "base/types.h"

/* NOLINTBEGIN(bugprone-macro-parentheses) */
#define DEFINE_LOAD_AND_STORE(bits)                                                \
	static inline u##bits load_u##bits(const void *at, bool big_endian)        \
	{                                                                          \
		u##bits value;                                                     \
		memcpy(&value, at, sizeof(value));                                 \
		return big_endian ? be##bits##toh(value) : le##bits##toh(value);   \
	}                                                                          \
	static inline void store_u##bits(void *at, u##bits value, bool big_endian) \
	{                                                                          \
		value = big_endian ? htobe##bits(value) : htole##bits(value);      \
		memcpy(at, &value, sizeof(value));                                 \
	}
/* NOLINTEND(bugprone-macro-parentheses) */

/* load_u16(at, big_endian), store_u16(at, value, big_endian) and so on: unchecked, unaligned. */
DEFINE_LOAD_AND_STORE(16)
DEFINE_LOAD_AND_STORE(32)
DEFINE_LOAD_AND_STORE(64)

#define HOST_BIG_ENDIAN (__BYTE_ORDER == __BIG_ENDIAN)

struct cursor {
	const u8 *start, *at, *end;
	bool big_endian;
	bool failed;
};

static inline struct cursor cursor_over(struct bytes bytes, bool big_endian)
{
	const u8 *start = bytes.data ? bytes.data : (const u8 *)"";

	return (struct cursor){ start, start, start + bytes.size, big_endian, false };
}

static inline size_t cursor_left(const struct cursor *cursor)
{
	return (size_t)(cursor->end - cursor->at);
}

static inline size_t cursor_offset(const struct cursor *cursor)
{
	return (size_t)(cursor->at - cursor->start);
}

static inline void cursor_fail(struct cursor *cursor)
{
	cursor->at = cursor->end;
	cursor->failed = true;
}

/* The next `size` bytes, or NULL. */
static inline const u8 *cursor_take(struct cursor *cursor, u64 size)
{
	const u8 *at = cursor->at;

	if (unlikely(size > cursor_left(cursor))) {
		cursor_fail(cursor);
		return NULL;
	}
	cursor->at += size;
	return at;
}

/* The next `count` items, or NULL. This is how a count from a file is checked. */
static inline const u8 *cursor_take_array(struct cursor *cursor, u64 count, size_t item_size)
{
	u64 size;

	return cursor_take(cursor,
			   __builtin_mul_overflow(count, item_size, &size) ? UINT64_MAX : size);
}

static inline void cursor_skip(struct cursor *cursor, u64 size)
{
	cursor_take(cursor, size);
}

static inline void cursor_seek(struct cursor *cursor, u64 offset)
{
	if (cursor->failed || offset > (size_t)(cursor->end - cursor->start))
		cursor_fail(cursor);
	else
		cursor->at = cursor->start + offset;
}

static inline struct bytes cursor_bytes(struct cursor *cursor, u64 size)
{
	const u8 *at = cursor_take(cursor, size);

	return (struct bytes){ at, at ? (size_t)size : 0 };
}

/* A cursor over the next `size` bytes alone. */
static inline struct cursor cursor_part(struct cursor *cursor, u64 size)
{
	struct cursor part = cursor_over(cursor_bytes(cursor, size), cursor->big_endian);

	part.failed = cursor->failed;
	return part;
}

static inline u8 cursor_u8(struct cursor *cursor)
{
	const u8 *at = cursor_take(cursor, 1);

	return at ? *at : 0;
}

static inline u16 cursor_u16(struct cursor *cursor)
{
	const u8 *at = cursor_take(cursor, 2);

	return at ? load_u16(at, cursor->big_endian) : 0;
}

static inline u32 cursor_u32(struct cursor *cursor)
{
	const u8 *at = cursor_take(cursor, 4);

	return at ? load_u32(at, cursor->big_endian) : 0;
}

static inline u64 cursor_u64(struct cursor *cursor)
{
	const u8 *at = cursor_take(cursor, 8);

	return at ? load_u64(at, cursor->big_endian) : 0;
}

/* An unsigned integer of `size` bytes, at most 8. */
static inline u64 cursor_uint(struct cursor *cursor, unsigned size)
{
	if (size == 8)
		return cursor_u64(cursor);
	if (size == 4)
		return cursor_u32(cursor);

	const u8 *at = cursor_take(cursor, size);
	u64 value = 0;

	for (unsigned i = 0; at && i < size; i++)
		value = value << 8 | at[cursor->big_endian ? i : size - 1 - i];
	return value;
}

static inline u64 cursor_leb128(struct cursor *cursor, bool is_signed)
{
	u64 value = 0;

	for (unsigned shift = 0; likely(cursor->at < cursor->end);) {
		u8 byte = *cursor->at++;

		if (likely(shift < 64)) {
			value |= (u64)(byte & 0x7f) << shift;
			shift += 7;
		}
		if (likely(!(byte & 0x80)))
			return is_signed && shift < 64 && byte & 0x40 ? value | -BIT(shift) : value;
	}
	cursor_fail(cursor);
	return 0;
}

static inline u64 cursor_uleb(struct cursor *cursor)
{
	return cursor_leb128(cursor, false);
}

static inline s64 cursor_sleb(struct cursor *cursor)
{
	return (s64)cursor_leb128(cursor, true);
}

/* A NUL-terminated string, in place; "" if there is no NUL. */
static inline const char *cursor_string(struct cursor *cursor)
{
	const char *text = (const char *)cursor->at;
	const u8 *nul = memchr(text, 0, cursor_left(cursor));

	if (unlikely(!nul)) {
		cursor_fail(cursor);
		return "";
	}
	cursor->at = nul + 1;
	return text;
}
