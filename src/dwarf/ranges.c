#include "dwarf/ranges.h"

struct range_collector {
	const struct unit *unit;
	range_list *ranges;
	u32 value;
	u64 base;
	bool base_is_dropped;
};

void add_code_range(range_list *ranges, const struct code_rules *code, u8 address_size,
		    struct range range)
{
	if (!is_live_code(code, range.start, address_size))
		return;
	/* The Thumb bit of a start is also in an end that was worked out from it. */
	if (range.start & ~code->address_mask) {
		range.start &= code->address_mask;
		range.end &= code->address_mask;
	}
	if (range.start < range.end)
		vec_push(ranges, range);
}

static void collect(struct range_collector *collector, u64 start, u64 end)
{
	const struct unit *unit = collector->unit;

	add_code_range(collector->ranges, &unit->file->code, unit->encoding.address_size,
		       (struct range){ start, end, collector->value });
}

/* A base of 0 is how absolute addresses are written, and also where dropped code lies. */
static void set_base(struct range_collector *collector, u64 base)
{
	collector->base = base;
	collector->base_is_dropped = is_tombstone(base, collector->unit->encoding.address_size);
}

static void collect_relative(struct range_collector *collector, u64 start, u64 end)
{
	if (!collector->base_is_dropped)
		collect(collector, collector->base + start, collector->base + end);
}

/* Before DWARF 5. A split unit's lists stay in the program. */
static void read_address_pairs(struct range_collector *collector, u64 offset)
{
	const struct unit *unit = collector->unit, *skeleton = unit->file->skeleton;
	struct section_reader reader =
		skeleton ? section_reader_begin(&skeleton->file->sections, SECTION_RANGES,
						unit->ranges_base + offset)
			 : section_reader_begin(&unit->file->sections, SECTION_RANGES, offset);
	u8 size = unit->encoding.address_size;

	for (;;) {
		u64 start = cursor_uint(&reader.cursor, size),
		    end = cursor_uint(&reader.cursor, size);

		if (reader.cursor.failed || (!start && !end))
			break;
		if (start == largest_address(size))
			set_base(collector, end);
		else if (!is_tombstone(start, size))
			collect_relative(collector, start, end);
	}
	section_reader_end(&reader, "a range list");
}

/* False at the end of the list. */
static bool read_list_entry(struct range_collector *collector, struct section_reader *reader)
{
	const struct unit *unit = collector->unit;
	struct cursor *cursor = &reader->cursor;
	u8 size = unit->encoding.address_size, kind = cursor_u8(cursor);
	u64 start;

	switch (kind) {
	case DW_RLE_end_of_list:
		return false;
	case DW_RLE_base_addressx:
		set_base(collector, unit_indexed_address(unit, cursor_uleb(cursor)));
		break;
	case DW_RLE_base_address:
		set_base(collector, cursor_uint(cursor, size));
		break;
	case DW_RLE_offset_pair:
		start = cursor_uleb(cursor);
		collect_relative(collector, start, cursor_uleb(cursor));
		break;
	case DW_RLE_startx_endx:
		start = unit_indexed_address(unit, cursor_uleb(cursor));
		collect(collector, start, unit_indexed_address(unit, cursor_uleb(cursor)));
		break;
	case DW_RLE_startx_length:
		start = unit_indexed_address(unit, cursor_uleb(cursor));
		collect(collector, start, start + cursor_uleb(cursor));
		break;
	case DW_RLE_start_end:
		start = cursor_uint(cursor, size);
		collect(collector, start, cursor_uint(cursor, size));
		break;
	case DW_RLE_start_length:
		start = cursor_uint(cursor, size);
		collect(collector, start, start + cursor_uleb(cursor));
		break;
	default:
		section_reader_fail(reader, "unknown kind of range %u", kind);
	}
	return !cursor->failed;
}

static void read_range_list(struct range_collector *collector, struct value list)
{
	const struct unit *unit = collector->unit;
	u64 offset = list.number;

	if (list.form == DW_FORM_rnglistx) {
		if (!unit_indexed_offset(unit, SECTION_RNGLISTS, unit->rnglists_base, list.number,
					 &offset))
			return;
		offset += unit->rnglists_base;
	}

	struct section_reader reader =
		section_reader_begin(&unit->file->sections, SECTION_RNGLISTS, offset);

	while (read_list_entry(collector, &reader))
		continue;
	section_reader_end(&reader, "a range list");
}

bool die_add_ranges(const struct unit *unit, const struct die *die, u32 value, range_list *ranges)
{
	struct range_collector collector = { unit, ranges, value };
	size_t count_before = ranges->count;

	if (die_has(die, SLOT_RANGES)) {
		set_base(&collector, unit->base_address);
		if (unit->encoding.version >= 5)
			read_range_list(&collector, die->values[SLOT_RANGES]);
		else
			read_address_pairs(&collector, die_number(die, SLOT_RANGES));
	} else if (die_has_ranges(die)) {
		struct value high = die->values[SLOT_HIGH_PC];
		u64 low = unit_address(unit, die->values[SLOT_LOW_PC]);

		collect(&collector, low,
			is_address_form(high.form) ? unit_address(unit, high) : low + high.number);
	}
	return ranges->count > count_before;
}
