#include "dwarf/coverage.h"

#include "dwarf/line_table.h"
#include "dwarf/ranges.h"

#define ARANGES_VERSION 2

/* Reads a unit's set of ranges up to the end of the cursor, and gives the unit's offset. */
static u64 read_set(struct section_reader *reader, const struct code_rules *code, u32 value,
		    range_list *ranges)
{
	struct cursor *cursor = &reader->cursor;
	u8 offset_size = section_reader_enter_contribution(reader);
	u16 version = cursor_u16(cursor);
	u64 unit_offset = cursor_uint(cursor, offset_size);
	u8 size = cursor_u8(cursor), segment_size = cursor_u8(cursor);

	if (!cursor->failed &&
	    (version != ARANGES_VERSION || !is_address_size(size) || segment_size))
		section_reader_fail(
			reader, "address ranges of version %u, with sizes %u and %u, are not known",
			version, size, segment_size);
	if (cursor->failed)
		return 0;

	size_t pair_size = 2 * size, header_size = cursor_offset(cursor) - reader->start;

	cursor_skip(cursor, ROUND_UP(header_size, pair_size) - header_size);
	/* A pair of zeros ends the set, but an empty function that was dropped looks the same. */
	while (cursor_left(cursor) >= pair_size) {
		u64 start = cursor_uint(cursor, size), length = cursor_uint(cursor, size);

		add_code_range(ranges, code, size, (struct range){ start, start + length, value });
	}
	cursor_skip(cursor, cursor_left(cursor));
	return unit_offset;
}

/* Sorts the units by offset, so that of two that claim an address the first in the file wins. */
static void sort_units(struct coverage *coverage, range_list *ranges)
{
	struct {
		u64 offset;
		u32 arrival;
	} *order = xcalloc(coverage->unit_offsets.count, sizeof(*order));
	u32 *new_indexes = xcalloc(coverage->unit_offsets.count, sizeof(*new_indexes));
	size_t count = coverage->unit_offsets.count;

	for (size_t i = 0; i < count; i++) {
		order[i].offset = coverage->unit_offsets.items[i];
		order[i].arrival = i;
	}
	sort_by_key(order, count, sizeof(*order));
	coverage->unit_offsets.count = 0;
	for (size_t i = 0; i < count; i++) {
		if (!i || order[i].offset != order[i - 1].offset)
			vec_push(&coverage->unit_offsets, order[i].offset);
		new_indexes[order[i].arrival] = coverage->unit_offsets.count - 1;
	}
	vec_for_each(range, ranges)
		range->value = new_indexes[range->value];
	free(new_indexes);
	free(order);
}

void coverage_read_listed(struct coverage *coverage, struct dwarf_file *file)
{
	size_t size = sections_get(&file->sections, SECTION_ARANGES).size;
	range_list ranges = { 0 };

	sections_announce(&file->sections, SECTION_ARANGES, 0, size);
	for (size_t offset = 0; offset < size;) {
		struct section_reader reader =
			section_reader_begin(&file->sections, SECTION_ARANGES, offset);
		u64 unit_offset =
			read_set(&reader, &file->code, coverage->unit_offsets.count, &ranges);

		if (!section_reader_end(&reader, "a set of address ranges"))
			break;
		vec_push(&coverage->unit_offsets, unit_offset);
		offset = cursor_offset(&reader.cursor);
	}
	sort_units(coverage, &ranges);
	vec_for_each(offset, &coverage->unit_offsets)
		dwarf_file_add_landmark(file, *offset);
	coverage->by_address = range_map_build(&ranges, LATEST_START_WINS);
}

static bool is_listed(const struct coverage *listed, const struct unit *unit)
{
	size_t count = vec_count_keys_up_to(&listed->unit_offsets, unit->offset);

	return count && listed->unit_offsets.items[count - 1] == unit->offset;
}

static void add_line_table_ranges(const struct unit *unit, u32 value, range_list *ranges)
{
	struct line_table table = { 0 };

	line_table_read(&table, unit);
	vec_for_each(piece, &table.by_address.pieces)
		vec_push(ranges, (struct range){ piece->start, piece->end, value });
	line_table_free(&table);
}

/* A partial unit without ranges has no code: its line table is another unit's. */
static void add_unit(struct coverage *coverage, struct unit *unit, range_list *ranges)
{
	size_t count_before = ranges->count;
	struct die root;

	if (!unit_open(unit) || !die_read_at(unit, unit->root_offset, &root))
		return;
	if (die_has_ranges(&root))
		die_add_ranges(unit, &root, coverage->unit_offsets.count, ranges);
	else if (root.tag != DW_TAG_partial_unit)
		add_line_table_ranges(unit, coverage->unit_offsets.count, ranges);
	if (ranges->count > count_before)
		vec_push(&coverage->unit_offsets, unit->offset);
}

void coverage_read_unlisted(struct coverage *coverage, struct dwarf_file *file,
			    const struct coverage *listed)
{
	range_list ranges = { 0 };
	u64 released = 0;

	vec_for_each(run, &file->runs)
		sections_announce(&file->sections, SECTION_INFO, run->offset, 1);
	for (size_t i = 0; i < file->runs.count; i++) {
		struct unit_run *run = dwarf_file_run(file, i);

		vec_for_each(unit, &run->units) {
			sections_release_behind(&file->sections, SECTION_INFO, &released,
						unit->offset);
			if (!is_listed(listed, unit))
				add_unit(coverage, unit, &ranges);
		}
	}
	coverage->by_address = range_map_build(&ranges, LATEST_START_WINS);
}

void coverage_free(struct coverage *coverage)
{
	vec_free(&coverage->unit_offsets);
	range_map_free(&coverage->by_address);
}
