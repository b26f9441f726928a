#include "dwarf/entry.h"

#include "dwarf/ranges.h"

/* Real chains have three: a concrete instance, its abstract origin and that one's declaration. */
#define MOST_ORIGINS 16
/* Real abbreviations have a few dozen. It bounds the work of a look-up. */
#define MOST_ATTRIBUTES 256
/* It bounds the recursion of those who go through a tree. */
#define DEEPEST_NESTING 2048

static bool is_block_form(u16 form)
{
	return form == DW_FORM_exprloc || form == DW_FORM_block || form == DW_FORM_block1 ||
	       form == DW_FORM_block2 || form == DW_FORM_block4;
}

/* `whole` has just the block and its length. */
static struct bytes block_content(struct cursor whole, u16 form)
{
	if (form == DW_FORM_exprloc || form == DW_FORM_block)
		cursor_uleb(&whole);
	else
		cursor_skip(&whole, form == DW_FORM_block1 ? 1 : form == DW_FORM_block2 ? 2 : 4);
	return cursor_bytes(&whole, cursor_left(&whole));
}

struct attribute entry_own_attribute(const struct entry *entry, u16 name)
{
	const struct unit *unit = entry->tree->unit;
	struct sections *sections = &unit->file->sections;
	struct section_reader values = section_reader_begin(sections, SECTION_INFO, entry->offset);
	const struct abbreviation *abbreviation =
		abbreviation_find(unit->abbreviations, read_small_uleb(&values.cursor));
	struct cursor list = cursor_over(sections_get(sections, SECTION_ABBREV), false);

	if (!abbreviation)
		return (struct attribute){ 0 };
	cursor_seek(&list, abbreviation->attributes_offset);
	for (unsigned i = 0; i < MOST_ATTRIBUTES; i++) {
		u64 listed = read_small_uleb(&list), form = read_small_uleb(&list);
		struct cursor before = values.cursor;

		if (!form)
			break;

		struct attribute attribute = { entry, form_read(&values, form, unit->encoding) };

		if (form == DW_FORM_implicit_const)
			attribute.value.number = (u64)cursor_sleb(&list);
		if (values.cursor.failed)
			break;
		if (listed != name)
			continue;
		before.end = values.cursor.at;
		attribute.is_block = is_block_form(form);
		if (attribute.is_block)
			attribute.block = block_content(before, form);
		return attribute;
	}
	return (struct attribute){ 0 };
}

struct attribute entry_attribute(const struct entry *entry, u16 name)
{
	for (unsigned followed = 0; entry && followed < MOST_ORIGINS; followed++) {
		struct attribute attribute = entry_own_attribute(entry, name);

		if (attribute.owner)
			return attribute;
		attribute = entry_own_attribute(entry, DW_AT_abstract_origin);
		if (!attribute.owner)
			attribute = entry_own_attribute(entry, DW_AT_specification);
		entry = attribute_entry(attribute);
	}
	return (struct attribute){ 0 };
}

static void copy_to_slot(const struct entry *entry, u16 name, struct die *die, enum slot slot)
{
	struct attribute attribute = entry_own_attribute(entry, name);

	die->values[slot] = attribute.value;
	die->slots |= attribute.owner ? BIT(slot) : 0;
}

static void add_ranges(struct entry *entry, struct die *die)
{
	struct entry_tree *tree = entry->tree;

	/* The walk keeps no attributes of blocks. */
	if (entry->tag == DW_TAG_lexical_block) {
		copy_to_slot(entry, DW_AT_low_pc, die, SLOT_LOW_PC);
		copy_to_slot(entry, DW_AT_high_pc, die, SLOT_HIGH_PC);
		copy_to_slot(entry, DW_AT_ranges, die, SLOT_RANGES);
	}
	entry->first_range = tree->ranges.count;
	if (die_has_ranges(die))
		die_add_ranges(tree->unit, die, 0, &tree->ranges);
	entry->range_count = tree->ranges.count - entry->first_range;
}

static void read_entries(struct entry_tree *tree)
{
	struct die_walk walk = die_walk_begin(tree->unit, tree->unit->root_offset);
	u32 latest[DEEPEST_NESTING]; /* the index of the last entry at each depth */
	struct die die;

	while (die_walk_next(&walk, &die)) {
		if (walk.depth == DEEPEST_NESTING) {
			section_reader_fail(&walk.reader, "entries are nested too deep");
			break;
		}
		latest[walk.depth] = tree->entries.count;
		vec_push(&tree->entries,
			 (struct entry){ die.offset, tree,
					 walk.depth ? latest[walk.depth] - latest[walk.depth - 1]
						    : 0,
					 .tag = die.tag });
		add_ranges(&vec_last(&tree->entries), &die);
	}
	die_walk_end(&walk);
	for (size_t i = tree->entries.count; i-- > 1;) {
		struct entry *entry = &tree->entries.items[i];

		(entry - entry->parent_distance)->descendant_count += entry->descendant_count + 1;
	}
}

const struct entry *forest_root(struct entry_forest *forest, const struct unit *unit)
{
	struct entry_tree *tree = map_get(&forest->by_unit, (uintptr_t)unit);

	if (!tree) {
		tree = NEW(struct entry_tree);
		tree->forest = forest;
		tree->unit = unit;
		map_put(&forest->by_unit, (uintptr_t)unit, tree);
		read_entries(tree);
	}
	return tree->entries.items;
}

void entry_forest_free(struct entry_forest *forest)
{
	map_for_each(slot, &forest->by_unit) {
		struct entry_tree *tree = slot->value;

		vec_free(&tree->entries);
		vec_free(&tree->ranges);
		line_table_free(&tree->lines);
		free(tree);
	}
	map_free(&forest->by_unit);
}

const struct line_table *tree_statements(struct entry_tree *tree)
{
	const struct unit *skeleton = tree->unit->file->skeleton;

	if (!tree->lines.lists_statements) {
		tree->lines.lists_statements = true;
		line_table_read(&tree->lines, skeleton ? skeleton : tree->unit);
	}
	return &tree->lines;
}

const struct entry *attribute_entry(struct attribute attribute)
{
	if (!attribute.owner)
		return NULL;

	u64 offset;
	const struct unit *unit =
		unit_follow(attribute.owner->tree->unit, attribute.value, &offset);
	const struct entry *root = unit ? forest_root(attribute.owner->tree->forest, unit) : NULL;
	size_t count = root ? vec_count_keys_up_to(&root->tree->entries, offset) : 0;

	return count && root[count - 1].offset == offset ? &root[count - 1] : NULL;
}

const char *entry_string(const struct entry *entry, u16 name)
{
	struct attribute attribute = entry_attribute(entry, name);

	return attribute.owner
		       ? unit_string(attribute.owner->tree->unit, SECTION_INFO, attribute.value)
		       : NULL;
}

const char *entry_file(const struct entry *entry, u16 name)
{
	struct attribute attribute = entry_attribute(entry, name);

	return attribute.owner ? line_files_path(&tree_statements(attribute.owner->tree)->files,
						 attribute.value.number)
			       : NULL;
}

static bool has_own_entry_address(const struct entry *entry, u64 *address)
{
	const struct unit *unit = entry->tree->unit;
	struct attribute attribute = entry_own_attribute(entry, DW_AT_entry_pc);

	/* A call whose instructions were all moved away keeps only an empty range. */
	if (!attribute.owner && !entry->range_count)
		attribute = entry_own_attribute(entry, DW_AT_low_pc);
	if (!attribute.owner || !is_address_form(attribute.value.form))
		return false;
	*address = unit_address(unit, attribute.value) & unit->file->code.address_mask;
	return is_live_code(&unit->file->code, *address, unit->encoding.address_size);
}

bool entry_is_instance(const struct entry *entry)
{
	u64 address;

	if (entry->tag != DW_TAG_inlined_subroutine)
		return entry->tag == DW_TAG_subprogram && entry->range_count;
	return entry_function(entry) &&
	       (entry->range_count || has_own_entry_address(entry, &address));
}

u64 entry_start(const struct entry *entry)
{
	u64 address;

	if (has_own_entry_address(entry, &address))
		return address;
	if (!entry->range_count)
		return 0;
	/* As a constant, DW_AT_entry_pc counts from the first range. */
	address = entry->tree->ranges.items[entry->first_range].start;

	struct attribute offset = entry_own_attribute(entry, DW_AT_entry_pc);

	return is_address_form(offset.value.form) ? address : address + offset.value.number;
}

bool entry_holds(const struct entry *entry, u64 address)
{
	u64 start;

	for (u32 i = 0; i < entry->range_count; i++) {
		const struct range *range = &entry->tree->ranges.items[entry->first_range + i];

		if (address >= range->start && address < range->end)
			return true;
	}
	return entry->tag == DW_TAG_inlined_subroutine && has_own_entry_address(entry, &start) &&
	       start == address;
}

const struct entry *entry_function(const struct entry *entry)
{
	while (entry && entry->tag != DW_TAG_subprogram)
		entry = entry_parent(entry);
	return entry && entry->range_count ? entry : NULL;
}
