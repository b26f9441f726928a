#include "dwarf/die.h"

#include "base/sort.h"
#include "dwarf/supplement.h"

/* Real chains have three: a concrete instance, its abstract origin and that one's declaration. */
#define MOST_NAME_REFERENCES 16

static inline struct value take_step(struct section_reader *reader, const struct step *step,
				     struct encoding encoding)
{
	struct cursor *cursor = &reader->cursor;

	cursor_skip(cursor, step->skip);
	if (step->size == 4)
		return (struct value){ cursor_u32(cursor), step->form };
	if (step->size)
		return (struct value){ cursor_uint(cursor, step->size), step->form };
	if (step->form == DW_FORM_implicit_const)
		return (struct value){ step->implicit_value, step->form };
	return form_read(reader, step->form, encoding);
}

/* False at the null entry that ends a list of children, and if the cursor fails. */
static inline bool read_entry(struct section_reader *reader, const struct unit *unit,
			      struct die *die)
{
	struct cursor *cursor = &reader->cursor;

	die->offset = cursor_offset(cursor);

	u64 code = read_small_uleb(cursor);

	if (!code)
		return false;

	const struct abbreviation_table *table = unit->abbreviations;
	const struct abbreviation *abbreviation = abbreviation_find(table, code);

	if (unlikely(!abbreviation)) {
		cursor_seek(cursor, die->offset);
		section_reader_fail(reader, "abbreviation %" PRIu64 " is not defined", code);
		return false;
	}
	die->slots = abbreviation->slots;
	die->tag = abbreviation->tag;
	die->has_children = abbreviation->has_children;
	for (u32 i = 0; i < abbreviation->step_count; i++) {
		const struct step *step = &table->steps.items[abbreviation->first_step + i];

		die->values[step->slot] = take_step(reader, step, unit->encoding);
		if (unlikely(cursor->failed))
			return false;
	}
	cursor_skip(cursor, abbreviation->final_skip);
	return !cursor->failed;
}

static struct section_reader begin_in_unit(const struct unit *unit, u64 offset)
{
	struct section_reader reader =
		section_reader_begin(&unit->file->sections, SECTION_INFO, offset);

	if (reader.cursor.failed)
		return reader;
	if (offset < unit->root_offset || offset >= unit->end) {
		reader.cursor.end = reader.cursor.at;
		section_reader_fail(&reader, "an entry lies outside its unit");
	} else {
		reader.cursor.end = reader.cursor.start + unit->end;
	}
	return reader;
}

/* Many entries refer to one, so only the bytes beyond this many count as read again. */
#define ORDINARY_ENTRY_SIZE (4 * KIB)

bool die_read_at(const struct unit *unit, u64 offset, struct die *die)
{
	struct section_reader reader = begin_in_unit(unit, offset);
	bool found = read_entry(&reader, unit, die);

	if (found && cursor_offset(&reader.cursor) - offset <= ORDINARY_ENTRY_SIZE)
		return true;
	if (section_reader_end(&reader, "an entry") && !found)
		sections_complain(reader.sections, SECTION_INFO, offset, "an entry is missing");
	return found;
}

struct die_walk die_walk_begin(const struct unit *unit, u64 offset)
{
	return (struct die_walk){ .reader = begin_in_unit(unit, offset), .unit = unit };
}

bool die_walk_next(struct die_walk *walk, struct die *die)
{
	/* The null entries at the end of a unit may be left out. */
	while ((walk->next_depth || !walk->has_begun) && cursor_left(&walk->reader.cursor)) {
		walk->has_begun = true;
		if (read_entry(&walk->reader, walk->unit, die)) {
			walk->depth = walk->next_depth;
			walk->next_depth += die->has_children;
			return true;
		}
		walk->next_depth -= walk->next_depth > 0;
	}
	return false;
}

bool die_walk_skip_children(struct die_walk *walk, const struct die *die)
{
	if (!die->has_children || !die_has(die, SLOT_SIBLING) ||
	    !is_unit_reference(die->values[SLOT_SIBLING].form))
		return false;

	struct cursor *cursor = &walk->reader.cursor;
	u64 sibling = walk->unit->offset + die->values[SLOT_SIBLING].number;

	if (sibling < cursor_offset(cursor) || sibling > walk->unit->end) {
		sections_complain(walk->reader.sections, SECTION_INFO, die->offset,
				  "a sibling does not follow its entry");
		return false;
	}
	cursor_seek(cursor, sibling);
	walk->next_depth--;
	return true;
}

void die_walk_end(struct die_walk *walk)
{
	section_reader_end(&walk->reader, "a tree of entries");
}

static bool read_indexed(struct sections *sections, enum section_id id, u64 base, u64 index,
			 u8 size, u64 *value)
{
	struct cursor cursor = cursor_over(sections_get(sections, id), sections->elf->big_endian);

	cursor_seek(&cursor, base);
	cursor_take_array(&cursor, index, size);
	*value = cursor_uint(&cursor, size);
	if (cursor.failed)
		sections_complain(sections, id, base, "index %" PRIu64 " is out of range", index);
	return !cursor.failed;
}

bool unit_indexed_offset(const struct unit *unit, enum section_id id, u64 base, u64 index,
			 u64 *offset)
{
	return read_indexed(&unit->file->sections, id, base, index, unit->encoding.offset_size,
			    offset);
}

u64 unit_indexed_address(const struct unit *unit, u64 index)
{
	struct dwarf_file *file = unit->file->skeleton ? unit->file->skeleton->file : unit->file;
	u8 size = unit->encoding.address_size;
	u64 address;

	return read_indexed(&file->sections, SECTION_ADDR, unit->addr_base, index, size, &address)
		       ? address
		       : largest_address(size);
}

bool is_address_form(u16 form)
{
	return form == DW_FORM_addr || form == DW_FORM_addrx || form == DW_FORM_GNU_addr_index ||
	       (form >= DW_FORM_addrx1 && form <= DW_FORM_addrx4);
}

u64 unit_address(const struct unit *unit, struct value value)
{
	return value.form != DW_FORM_addr && is_address_form(value.form)
		       ? unit_indexed_address(unit, value.number)
		       : value.number;
}

const char *unit_string(const struct unit *unit, enum section_id source, struct value value)
{
	struct sections *sections = &unit->file->sections;
	struct dwarf_file *supplement;
	u64 offset;

	switch (value.form) {
	case DW_FORM_string:
		return sections_string(sections, source, value.number);
	case DW_FORM_strp:
		return sections_string(sections, SECTION_STR, value.number);
	case DW_FORM_line_strp:
		return sections_string(sections, SECTION_LINE_STR, value.number);
	case DW_FORM_strx:
	case DW_FORM_strx1:
	case DW_FORM_strx2:
	case DW_FORM_strx3:
	case DW_FORM_strx4:
	case DW_FORM_GNU_str_index:
		if (!unit_indexed_offset(unit, SECTION_STR_OFFSETS, unit->str_offsets_base,
					 value.number, &offset))
			return NULL;
		return sections_string(sections, SECTION_STR, offset);
	case DW_FORM_strp_sup:
	case DW_FORM_GNU_strp_alt:
		supplement = supplement_of(unit->file);
		return supplement
			       ? sections_string(&supplement->sections, SECTION_STR, value.number)
			       : NULL;
	default:
		return NULL;
	}
}

const char *die_string(const struct unit *unit, const struct die *die, enum slot slot)
{
	return die_has(die, slot) ? unit_string(unit, SECTION_INFO, die->values[slot]) : NULL;
}

const struct unit *unit_follow(const struct unit *unit, struct value reference, u64 *offset)
{
	struct dwarf_file *supplement;

	*offset = reference.number;
	switch (reference.form) {
	case DW_FORM_ref_addr:
		return dwarf_file_unit_at(unit->file, *offset);
	case DW_FORM_ref_sup4:
	case DW_FORM_ref_sup8:
	case DW_FORM_GNU_ref_alt:
		supplement = supplement_of(unit->file);
		return supplement ? dwarf_file_unit_at(supplement, *offset) : NULL;
	default:
		*offset += unit->offset;
		return is_unit_reference(reference.form) ? unit : NULL;
	}
}

const char *die_function_name(const struct unit *unit, u64 offset)
{
	const char *plain_name = NULL;
	struct die die;

	for (unsigned followed = 0; unit && die_read_at(unit, offset, &die); followed++) {
		const char *linkage_name = die_string(unit, &die, SLOT_LINKAGE_NAME);
		enum slot next = die_has(&die, SLOT_ABSTRACT_ORIGIN) ? SLOT_ABSTRACT_ORIGIN
								     : SLOT_SPECIFICATION;

		if (linkage_name)
			return linkage_name;
		if (!plain_name)
			plain_name = die_string(unit, &die, SLOT_NAME);
		if (!die_has(&die, next))
			break;
		if (followed == MOST_NAME_REFERENCES) {
			sections_complain(&unit->file->sections, SECTION_INFO, offset,
					  "a function's origins do not end after %d references",
					  MOST_NAME_REFERENCES);
			break;
		}
		unit = unit_follow(unit, die.values[next], &offset);
	}
	return plain_name;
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
