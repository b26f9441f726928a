#include "dwarf/location.h"

struct list_reader {
	const struct unit *unit;
	struct cursor cursor;
	struct cursor views; /* a pair for each location; empty if there are none */
	u64 base;
	location_list locations;
};

static void add_location(struct list_reader *reader, u64 start, u64 end)
{
	struct cursor *cursor = &reader->cursor;
	u64 mask = reader->unit->file->code.address_mask;
	u64 size = reader->unit->encoding.version >= 5 ? cursor_uleb(cursor) : cursor_u16(cursor);
	struct bytes expression = cursor_bytes(cursor, size);
	u64 start_view = cursor_uleb(&reader->views), end_view = cursor_uleb(&reader->views);

	if (expression.size)
		vec_push(&reader->locations,
			 (struct variable_location){ start & mask, end & mask, expression,
						     start_view, end_view });
}

/* Before DWARF 5. Each of these readers gives false at the end of the list. */
static bool read_address_pair(struct list_reader *reader)
{
	u8 size = reader->unit->encoding.address_size;
	u64 start = cursor_uint(&reader->cursor, size), end = cursor_uint(&reader->cursor, size);

	if (start == largest_address(size))
		reader->base = end;
	else if (start || end)
		add_location(reader, reader->base + start, reader->base + end);
	return start || end;
}

static u64 read_indexed_address(struct list_reader *reader)
{
	return unit_indexed_address(reader->unit, cursor_uleb(&reader->cursor));
}

/* The split files of DWARF 4 have the first four kinds too. */
static bool read_list_entry(struct list_reader *reader)
{
	struct cursor *cursor = &reader->cursor;
	struct encoding encoding = reader->unit->encoding;
	u64 start;

	switch (cursor_u8(cursor)) {
	case DW_LLE_base_addressx:
		reader->base = read_indexed_address(reader);
		return true;
	case DW_LLE_base_address:
		reader->base = cursor_uint(cursor, encoding.address_size);
		return true;
	case DW_LLE_startx_endx:
		start = read_indexed_address(reader);
		add_location(reader, start, read_indexed_address(reader));
		return true;
	case DW_LLE_startx_length:
		start = read_indexed_address(reader);
		add_location(
			reader, start,
			start + (encoding.version >= 5 ? cursor_uleb(cursor) : cursor_u32(cursor)));
		return true;
	case DW_LLE_offset_pair:
		start = reader->base + cursor_uleb(cursor);
		add_location(reader, start, reader->base + cursor_uleb(cursor));
		return true;
	case DW_LLE_default_location:
		add_location(reader, 0, UINT64_MAX);
		return true;
	case DW_LLE_start_end:
		start = cursor_uint(cursor, encoding.address_size);
		add_location(reader, start, cursor_uint(cursor, encoding.address_size));
		return true;
	case DW_LLE_start_length:
		start = cursor_uint(cursor, encoding.address_size);
		add_location(reader, start, start + cursor_uleb(cursor));
		return true;
	default:
		return false;
	}
}

static bool find_list(struct attribute attribute, u64 *offset)
{
	const struct entry_tree *tree = attribute.owner->tree;
	const struct unit *unit = tree->unit;

	*offset = attribute.value.number;
	if (attribute.value.form != DW_FORM_loclistx)
		return true;

	/* A split unit has the section to itself, with a header like that of its range lists. */
	u64 base = unit->file->skeleton ? unit->rnglists_base
					: entry_number(tree->entries.items, DW_AT_loclists_base);
	bool found = unit_indexed_offset(unit, SECTION_LOCLISTS, base, *offset, offset);

	*offset += base;
	return found;
}

location_list locations_of(struct attribute attribute)
{
	struct list_reader reader = { 0 };
	u64 offset;

	if (attribute.block.size)
		vec_push(&reader.locations,
			 (struct variable_location){ 0, UINT64_MAX, attribute.block });
	if (!attribute.owner || attribute.is_block || !find_list(attribute, &offset))
		return reader.locations;

	const struct unit *unit = attribute.owner->tree->unit;
	bool is_new = unit->encoding.version >= 5;

	struct attribute views = entry_own_attribute(attribute.owner, DW_AT_GNU_locviews);

	reader.unit = unit;
	reader.base = unit->base_address;
	reader.cursor = section_reader_begin(&unit->file->sections,
					     is_new ? SECTION_LOCLISTS : SECTION_LOC, offset)
				.cursor;
	reader.views = reader.cursor;
	cursor_seek(&reader.views, views.owner ? views.value.number : UINT64_MAX);
	while (is_new || unit->file->skeleton ? read_list_entry(&reader)
					      : read_address_pair(&reader))
		continue;
	return reader.locations;
}

static bool holds_view(const struct variable_location *location, u64 address, u32 view)
{
	return (address > location->start ||
		(address == location->start && view >= location->start_view)) &&
	       (address < location->end || (address == location->end && view < location->end_view));
}

struct bytes location_at(struct attribute attribute, u64 address, u32 view)
{
	AUTO_FREE location_list locations = locations_of(attribute);
	struct bytes expression = { 0 };
	unsigned best = 0;

	vec_for_each(location, &locations) {
		unsigned fit = holds_view(location, address, view) ? 3
			       : holds_view(location, address, UNKNOWN_VIEW)
				       ? 2
				       : address == location->start && address == location->end;

		if (fit > best) {
			expression = location->expression;
			best = fit;
		}
	}
	return expression;
}

u32 entry_start_view(const struct entry *instance)
{
	struct attribute view = entry_own_attribute(instance, DW_AT_GNU_entry_view);

	if (instance->tag == DW_TAG_subprogram)
		return 0;
	return view.owner ? view.value.number : UNKNOWN_VIEW;
}
