#include "dwarf/form.h"

int form_size(u64 form, struct encoding encoding)
{
	switch (form) {
	case DW_FORM_flag_present:
	case DW_FORM_implicit_const:
		return 0;
	case DW_FORM_data1:
	case DW_FORM_flag:
	case DW_FORM_ref1:
	case DW_FORM_strx1:
	case DW_FORM_addrx1:
		return 1;
	case DW_FORM_data2:
	case DW_FORM_ref2:
	case DW_FORM_strx2:
	case DW_FORM_addrx2:
		return 2;
	case DW_FORM_strx3:
	case DW_FORM_addrx3:
		return 3;
	case DW_FORM_data4:
	case DW_FORM_ref4:
	case DW_FORM_ref_sup4:
	case DW_FORM_strx4:
	case DW_FORM_addrx4:
		return 4;
	case DW_FORM_data8:
	case DW_FORM_ref8:
	case DW_FORM_ref_sig8:
	case DW_FORM_ref_sup8:
		return 8;
	case DW_FORM_data16:
		return 16;
	case DW_FORM_addr:
		return encoding.address_size;
	case DW_FORM_ref_addr:
		return encoding.version == 2 ? encoding.address_size : encoding.offset_size;
	case DW_FORM_strp:
	case DW_FORM_sec_offset:
	case DW_FORM_strp_sup:
	case DW_FORM_line_strp:
	case DW_FORM_GNU_ref_alt:
	case DW_FORM_GNU_strp_alt:
		return encoding.offset_size;
	default:
		return SIZE_VARIES;
	}
}

static u64 skip_block(struct cursor *cursor, u64 size)
{
	cursor_skip(cursor, size);
	return 0;
}

static u64 read_number(struct section_reader *reader, u64 form, struct encoding encoding)
{
	struct cursor *cursor = &reader->cursor;
	size_t start = cursor_offset(cursor);

	switch (form) {
	case DW_FORM_string:
		cursor_string(cursor);
		return start;
	case DW_FORM_block:
	case DW_FORM_exprloc:
		return skip_block(cursor, read_small_uleb(cursor));
	case DW_FORM_block1:
		return skip_block(cursor, cursor_u8(cursor));
	case DW_FORM_block2:
		return skip_block(cursor, cursor_u16(cursor));
	case DW_FORM_block4:
		return skip_block(cursor, cursor_u32(cursor));
	case DW_FORM_data16:
		return skip_block(cursor, 16);
	case DW_FORM_sdata:
		return (u64)cursor_sleb(cursor);
	case DW_FORM_udata:
	case DW_FORM_ref_udata:
	case DW_FORM_strx:
	case DW_FORM_addrx:
	case DW_FORM_loclistx:
	case DW_FORM_rnglistx:
	case DW_FORM_GNU_addr_index:
	case DW_FORM_GNU_str_index:
		return read_small_uleb(cursor);
	}

	int size = form_size(form, encoding);

	if (size != SIZE_VARIES)
		return cursor_uint(cursor, size);
	if (!cursor->failed)
		section_reader_fail(reader, "unknown attribute form %#" PRIx64, form);
	return 0;
}

struct value form_read(struct section_reader *reader, u64 form, struct encoding encoding)
{
	if (form == DW_FORM_indirect)
		form = cursor_uleb(&reader->cursor);
	return (struct value){ read_number(reader, form, encoding), form };
}
