/* The integer types of the traced kernel. A value is a u64, extended as its type says. */
#pragma once

#include "base/cursor.h"

struct integer_type {
	u8 size; /* 0 if unknown */
	bool is_signed;
};

#define INT_TYPE ((struct integer_type){ 4, true })

static inline bool is_integer_size(u64 size)
{
	return size == 1 || size == 2 || size == 4 || size == 8;
}

static inline u64 convert_integer(u64 value, struct integer_type type)
{
	unsigned spare = (64 - 8 * type.size) & 63;

	return type.is_signed ? (u64)((s64)(value << spare) >> spare) : value << spare >> spare;
}

/* Zero if it lies outside `bytes`. */
static ALWAYS_INLINE u64 load_integer(struct bytes bytes, u64 offset, struct integer_type type,
				      bool big_endian)
{
	if (unlikely(offset >= bytes.size || type.size > bytes.size - offset))
		return 0;

	const u8 *at = bytes.data + offset;
	u64 value = type.size == 4   ? load_u32(at, big_endian)
		    : type.size == 8 ? load_u64(at, big_endian)
		    : type.size == 2 ? load_u16(at, big_endian)
				     : *at;

	return convert_integer(value, type);
}

/* By a name such as "const unsigned long", "u16" or "struct page *". */
struct integer_type integer_type_named(struct bytes name, u8 long_size);
