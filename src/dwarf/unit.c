#include "dwarf/unit.h"

#include "base/sort.h"
#include "dwarf/die.h"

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
		.address_mask = elf->machine == EM_ARM ? ~BIT(0) : UINT64_MAX,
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

const struct unit *dwarf_file_unit_at(struct dwarf_file *file, u64 offset)
{
	struct unit_run *run = dwarf_file_run(file, vec_count_keys_up_to(&file->runs, offset) - 1);
	size_t count = vec_count_keys_up_to(&run->units, offset);
	struct unit *unit = count ? &run->units.items[count - 1] : NULL;

	if (unit && offset < unit->end)
		return unit_open(unit) ? unit : NULL;
	sections_complain(&file->sections, SECTION_INFO, offset, "a reference leads to no unit");
	return NULL;
}

/* A split unit has its tables to itself, so its entries start right after their headers. */
static void take_split_bases(struct unit *unit, const struct unit *skeleton)
{
	unsigned length_size = unit->encoding.offset_size == 8 ? 12 : 4;

	if (unit->encoding.version >= 5) {
		unit->str_offsets_base = length_size + 4;
		unit->rnglists_base = length_size + 8;
	}
	unit->base_address = skeleton->base_address;
	unit->addr_base = skeleton->addr_base;
	unit->ranges_base = skeleton->ranges_base;
}

static void take_bases(struct unit *unit, const struct die *root)
{
	unit->str_offsets_base = die_number(root, SLOT_STR_OFFSETS_BASE);
	unit->addr_base = die_number(root, SLOT_ADDR_BASE);
	unit->rnglists_base = die_number(root, SLOT_RNGLISTS_BASE);
	unit->ranges_base = die_number(root, SLOT_RANGES_BASE);
	if (die_has(root, SLOT_LOW_PC))
		unit->base_address = unit_address(unit, root->values[SLOT_LOW_PC]);
}

static bool read_root(struct unit *unit)
{
	struct dwarf_file *file = unit->file;
	struct die root;

	if (unit->type != DW_UT_compile && unit->type != DW_UT_partial &&
	    unit->type != DW_UT_skeleton && unit->type != DW_UT_split_compile)
		return false;
	unit->abbreviations = abbreviation_cache_get(&file->abbreviations, &file->sections,
						     unit->abbreviations_offset, unit->encoding);
	if (!die_read_at(unit, unit->root_offset, &root))
		return false;
	if (die_has(&root, SLOT_DWO_ID))
		unit->dwo_id = die_number(&root, SLOT_DWO_ID);
	if (file->skeleton)
		take_split_bases(unit, file->skeleton);
	else
		take_bases(unit, &root);
	return true;
}

bool unit_open(struct unit *unit)
{
	if (once_begin(&unit->opened)) {
		unit->is_readable = read_root(unit);
		once_end(&unit->opened);
	}
	return unit->is_readable;
}
