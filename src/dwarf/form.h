/* How attribute values are laid out. */
#pragma once

#include "dwarf/constants.h"
#include "dwarf/sections.h"

struct encoding {
	u16 version;
	u8 address_size, offset_size;
};

/* A value as it is stored. That of DW_FORM_string is the string's offset in its section. */
struct value {
	u64 number;
	u16 form;
};

#define SIZE_VARIES (-1)

/* In bytes, or SIZE_VARIES, which is also the answer for a form that is not known. */
int form_size(u64 form, struct encoding encoding);
/* Reads a value of any form. Blocks are passed over. */
struct value form_read(struct section_reader *reader, u64 form, struct encoding encoding);

static inline bool is_unit_reference(u16 form)
{
	return form >= DW_FORM_ref1 && form <= DW_FORM_ref_udata;
}

static inline bool is_address_size(u64 size)
{
	return size == 2 || size == 4 || size == 8;
}

static inline u64 largest_address(u8 address_size)
{
	return UINT64_MAX >> (64 - 8 * address_size);
}

/* Linkers put -1, or -2 where that has a meaning, for the address of code that they dropped. */
static inline bool is_tombstone(u64 address, u8 address_size)
{
	return address >= largest_address(address_size) - 1;
}

/* Most LEB128 numbers take one byte. */
static inline u64 read_small_uleb(struct cursor *cursor)
{
	if (likely(cursor->at < cursor->end && *cursor->at < 0x80))
		return *cursor->at++;
	return cursor_uleb(cursor);
}
