#include "dwarf/unit.h"

#define OLDEST_VERSION 2
#define NEWEST_VERSION 5

struct code_rules code_rules_of(const struct elf_file *elf)
{
	u64 lowest = UINT64_MAX;

	for (size_t i = 0; i < elf->section_count; i++)
		if (elf->sections[i].flags & SHF_EXECINSTR && elf->sections[i].flags & SHF_ALLOC)
			lowest = MIN(lowest, elf->sections[i].address);
	return (struct code_rules){
		.lowest_address = lowest == UINT64_MAX ? 0 : lowest,
		.address_mask = arch_code_address(elf->arch, UINT64_MAX),
	};
}

struct dwarf_file *dwarf_file_new(const struct elf_file *elf, struct warnings *warnings)
{
	struct dwarf_file *file = NEW(struct dwarf_file);

	file->sections.elf = elf;
	file->sections.warnings = warnings;
	vec_add(&file->runs);
	return file;
}

void dwarf_file_free(struct dwarf_file *file)
{
	if (!file)
		return;
	vec_for_each(run, &file->runs)
		vec_free(&run->units);
	vec_free(&file->runs);
	abbreviation_cache_free(&file->abbreviations);
	dwarf_file_free(file->supplement);
	free(file);
}

void dwarf_file_add_landmark(struct dwarf_file *file, u64 offset)
{
	if (offset > vec_last(&file->runs).offset)
		vec_add(&file->runs)->offset = offset;
}

static void read_header_fields(struct section_reader *reader, struct unit *unit)
{
	struct cursor *cursor = &reader->cursor;
	struct encoding *encoding = &unit->encoding;

	if (encoding->version >= 5) {
		unit->type = cursor_u8(cursor);
		encoding->address_size = cursor_u8(cursor);
		unit->abbreviations_offset = cursor_uint(cursor, encoding->offset_size);
	} else {
		unit->type = DW_UT_compile;
		unit->abbreviations_offset = cursor_uint(cursor, encoding->offset_size);
		encoding->address_size = cursor_u8(cursor);
	}
	if (unit->type == DW_UT_skeleton || unit->type == DW_UT_split_compile)
		unit->dwo_id = cursor_u64(cursor);
	if (!cursor->failed && !is_address_size(encoding->address_size))
		section_reader_fail(reader, "a unit has addresses of %u bytes",
				    encoding->address_size);
	unit->root_offset = cursor_offset(cursor);
}

/* Adds the unit at `offset` unless it is malformed. Gives the next one's offset, or 0. */
static u64 add_unit(struct dwarf_file *file, struct unit_run *run, u64 offset)
{
	struct section_reader reader = section_reader_begin(&file->sections, SECTION_INFO, offset);
	struct unit unit = { .offset = offset, .file = file };

	unit.encoding.offset_size = section_reader_enter_contribution(&reader);
	if (!reader.cursor.failed)
		unit.end = cursor_offset(&reader.cursor) + cursor_left(&reader.cursor);
	if (unit.end && !cursor_left(&reader.cursor)) /* padding */
		return section_reader_end(&reader, "a unit header") ? unit.end : 0;

	unit.encoding.version = cursor_u16(&reader.cursor);
	if (unit.encoding.version >= OLDEST_VERSION && unit.encoding.version <= NEWEST_VERSION)
		read_header_fields(&reader, &unit);
	else if (!reader.cursor.failed)
		section_reader_fail(&reader, "DWARF version %u is not known",
				    unit.encoding.version);
	if (section_reader_end(&reader, "a unit header"))
		vec_push(&run->units, unit);
	return unit.end;
}

static void walk_run(struct dwarf_file *file, size_t index)
{
	struct unit_run *run = &file->runs.items[index];
	u64 end = sections_get(&file->sections, SECTION_INFO).size;

	if (index + 1 < file->runs.count)
		end = MIN(end, run[1].offset);
	for (u64 offset = run->offset, released = offset; offset < end;) {
		sections_release_behind(&file->sections, SECTION_INFO, &released, offset);
		offset = add_unit(file, run, offset);
		if (!offset)
			break;
	}
}

struct unit_run *dwarf_file_run(struct dwarf_file *file, size_t index)
{
	struct unit_run *run = &file->runs.items[index];

	if (once_begin(&run->walked)) {
		walk_run(file, index);
		once_end(&run->walked);
	}
	return run;
}
