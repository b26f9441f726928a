#include "dwarf/package.h"

#include "base/sort.h"
#include "dwarf/constants.h"

#define GNU_VERSION 2
#define STANDARD_VERSION 5
#define MOST_COLUMNS 8

/* The GNU version takes four bytes; the standard one takes two, and two of padding. */
static u16 read_version(struct section_reader *reader)
{
	struct cursor as_word = reader->cursor;
	u16 version = cursor_u16(&reader->cursor);

	cursor_u16(&reader->cursor);
	if (cursor_u32(&as_word) == GNU_VERSION)
		return GNU_VERSION;
	if (version != STANDARD_VERSION && !reader->cursor.failed)
		section_reader_fail(reader, "package index version %u is not known", version);
	return version;
}

/* Sorting the hash table keeps look-ups quick however badly it was filled. */
static void list_units(struct package_index *index, struct section_reader *reader, const u8 *ids,
		       const u8 *rows, u32 slot_count)
{
	bool big_endian = reader->cursor.big_endian;

	for (size_t slot = 0; slot < slot_count; slot++) {
		u64 dwo_id = load_u64(ids + slot * sizeof(u64), big_endian);
		u32 row = load_u32(rows + slot * sizeof(u32), big_endian);

		if (row > index->row_count)
			sections_complain(reader->sections, reader->id,
					  rows + slot * sizeof(u32) - reader->cursor.start,
					  "the package has no row %u", row);
		else if (row)
			vec_push(&index->units, (struct package_unit){ dwo_id, row - 1 });
	}
	vec_sort_by_key(&index->units);
}

void package_index_read(struct package_index *index, struct sections *package)
{
	struct section_reader reader = section_reader_begin(package, SECTION_CU_INDEX, 0);
	struct cursor *cursor = &reader.cursor;

	index->version = read_version(&reader);
	index->column_count = cursor_u32(cursor);
	if (index->column_count > MOST_COLUMNS)
		section_reader_fail(&reader, "the package index has %u columns",
				    index->column_count);
	index->row_count = cursor_u32(cursor);

	u32 slot_count = cursor_u32(cursor);
	u64 cell_count = (u64)index->row_count * index->column_count;
	const u8 *ids = cursor_take_array(cursor, slot_count, sizeof(u64));
	const u8 *rows = cursor_take_array(cursor, slot_count, sizeof(u32));

	index->columns = cursor_take_array(cursor, index->column_count, sizeof(u32));
	index->offsets = cursor_take_array(cursor, cell_count, sizeof(u32));
	index->sizes = cursor_take_array(cursor, cell_count, sizeof(u32));
	if (section_reader_end(&reader, "the package index"))
		list_units(index, &reader, ids, rows, slot_count);
}

/* SECTION_COUNT for a section that is never read. */
static enum section_id section_of_column(const struct package_index *index, u32 column)
{
	switch (column) {
	case DW_SECT_INFO:
		return SECTION_INFO;
	case DW_SECT_ABBREV:
		return SECTION_ABBREV;
	case DW_SECT_LOCLISTS:
		return index->version == STANDARD_VERSION ? SECTION_LOCLISTS : SECTION_LOC;
	case DW_SECT_STR_OFFSETS:
		return SECTION_STR_OFFSETS;
	case DW_SECT_RNGLISTS:
		return index->version == STANDARD_VERSION ? SECTION_RNGLISTS : SECTION_COUNT;
	default:
		return SECTION_COUNT;
	}
}

bool package_index_select(const struct package_index *index, u64 dwo_id, struct sections *view)
{
	size_t count = vec_count_keys_up_to(&index->units, dwo_id);
	bool big_endian = view->elf->big_endian;

	if (!count || index->units.items[count - 1].dwo_id != dwo_id)
		return false;

	size_t first_cell = (size_t)index->units.items[count - 1].row * index->column_count;

	for (size_t column = 0; column < index->column_count; column++) {
		size_t at = (first_cell + column) * sizeof(u32);
		u32 offset = load_u32(index->offsets + at, big_endian);
		enum section_id id = section_of_column(
			index, load_u32(index->columns + column * sizeof(u32), big_endian));

		if (id != SECTION_COUNT &&
		    !sections_narrow(view, id, offset, load_u32(index->sizes + at, big_endian))) {
			sections_complain(view->whole, id, offset,
					  "a unit's part reaches past the section");
			return false;
		}
	}
	return true;
}
