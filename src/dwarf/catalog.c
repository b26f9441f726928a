#include "dwarf/catalog.h"

#include "base/parallel.h"
#include "base/text.h"
#include "dwarf/coverage.h"
#include "dwarf/split.h"

struct listed_unit {
	u64 offset;
	struct unit *unit;
	bool was_opened, is_hit;
	const struct unit *entries; /* `unit` itself, its split half, or NULL if unreadable */
};

struct catalog {
	struct dwarf_file *file;
	struct split_files split_files;
	struct coverage listed, unlisted;
	bool has_unlisted;
	VEC(struct listed_unit) units;
	struct entry_forest forest;
};

struct catalog_sweep {
	struct catalog *catalog;
	bool (*is_hit)(const struct catalog_sweep *sweep, const struct listed_unit *listed);
	name_test *test;
	const void *context;
};

struct catalog *catalog_new(const struct elf_file *elf, const struct elf_file *image,
			    struct companion_finder finder, struct warnings *warnings)
{
	if (!elf || !elf_find_section(elf, ".debug_info"))
		return NULL;

	struct catalog *catalog = NEW(struct catalog);

	catalog->file = dwarf_file_new(elf, warnings);
	catalog->file->code = code_rules_of(elf);
	catalog->file->finder = finder;
	catalog->split_files.image = image;
	coverage_read_listed(&catalog->listed, catalog->file);
	for (size_t i = 0; i < catalog->file->runs.count; i++)
		vec_for_each(unit, &dwarf_file_run(catalog->file, i)->units)
			vec_push(&catalog->units, (struct listed_unit){ unit->offset, unit });
	return catalog;
}

void catalog_free(struct catalog *catalog)
{
	if (!catalog)
		return;
	entry_forest_free(&catalog->forest);
	vec_for_each(listed, &catalog->units)
		if (listed->entries && listed->entries != listed->unit)
			dwarf_file_free(listed->entries->file);
	vec_free(&catalog->units);
	coverage_free(&catalog->listed);
	coverage_free(&catalog->unlisted);
	split_files_free(&catalog->split_files);
	dwarf_file_free(catalog->file);
	free(catalog);
}

static const struct unit *open_listed(struct catalog *catalog, struct listed_unit *listed)
{
	if (!listed->was_opened && unit_open(listed->unit)) {
		const struct unit *split = split_unit_open(&catalog->split_files, listed->unit);

		listed->entries = split ? split : listed->unit;
	}
	listed->was_opened = true;
	return listed->entries;
}

/*
 * In plain C, every function that a unit has code of is named at its top. That is not so with
 * namespaces and classes, nor where dwz or link-time optimization keep the names elsewhere.
 */
static bool names_functions_at_top(const struct unit *unit)
{
	vec_for_each(abbreviation, &unit->abbreviations->by_code)
		if (abbreviation->tag == DW_TAG_namespace ||
		    abbreviation->slots & BIT(SLOT_SPECIFICATION))
			return false;
	vec_for_each(step, &unit->abbreviations->steps)
		if (step->slot == SLOT_ABSTRACT_ORIGIN && !is_unit_reference(step->form))
			return false;
	return true;
}

static bool passes(const struct catalog_sweep *sweep, const char *name)
{
	return name && sweep->test(sweep->context, name);
}

static bool has_function(const struct catalog_sweep *sweep, const struct listed_unit *listed)
{
	const struct unit *unit = listed->entries;
	struct die_walk walk = die_walk_begin(unit, unit->root_offset);
	bool is_shallow = names_functions_at_top(unit), found = false;
	struct die die;

	while (!found && die_walk_next(&walk, &die)) {
		if (die.tag == DW_TAG_subprogram || die.tag == DW_TAG_inlined_subroutine) {
			if (die_has(&die, SLOT_NAME))
				found = passes(sweep, die_string(unit, &die, SLOT_NAME)) ||
					passes(sweep, die_string(unit, &die, SLOT_LINKAGE_NAME));
			else if (!is_shallow)
				found = passes(sweep, die_function_name(unit, die.offset));
		}
		if (is_shallow && walk.depth)
			die_walk_skip_children(&walk, &die);
	}
	die_walk_end(&walk);
	return found;
}

static bool has_file(const struct catalog_sweep *sweep, const struct listed_unit *listed)
{
	struct line_table table = { .lists_statements = true };
	bool found = false;

	line_table_read(&table, listed->unit);
	for (size_t i = 0; i < table.files.files.count && !found; i++) {
		const char *name =
			unit_string(listed->unit, SECTION_LINE, table.files.files.items[i].name);

		if (name && !strcmp(path_base_name(name), sweep->context))
			vec_for_each(row, &table.rows)
				found |= row->file == i;
	}
	line_table_free(&table);
	return found;
}

static void sweep_unit(void *context, size_t index, unsigned worker UNUSED)
{
	const struct catalog_sweep *sweep = context;
	struct listed_unit *listed = &sweep->catalog->units.items[index];
	const struct unit *entries = open_listed(sweep->catalog, listed);

	if (entries && entries != listed->unit)
		sections_forget_passes(&entries->file->sections);
	listed->is_hit =
		entries && listed->unit->type != DW_UT_partial && sweep->is_hit(sweep, listed);
}

static unit_list run_sweep(struct catalog_sweep sweep)
{
	struct catalog *catalog = sweep.catalog;
	unit_list hits = { 0 };

	sections_forget_passes(&catalog->file->sections);
	parallel_for(parallel_default_jobs(), catalog->units.count, sweep_unit, &sweep);
	vec_for_each(listed, &catalog->units)
		if (listed->is_hit)
			vec_push(&hits, listed->entries);
	return hits;
}

unit_list catalog_units_with_function(struct catalog *catalog, name_test *test, const void *context)
{
	return run_sweep((struct catalog_sweep){ catalog, has_function, test, context });
}

unit_list catalog_units_with_file(struct catalog *catalog, const char *base_name)
{
	return run_sweep((struct catalog_sweep){ catalog, has_file, NULL, base_name });
}

const struct entry *catalog_root(struct catalog *catalog, const struct unit *unit)
{
	return forest_root(&catalog->forest, unit);
}

const struct entry *root_function_at(const struct entry *root, u64 address)
{
	for_each_descendant(entry, root)
		if (entry->tag == DW_TAG_subprogram && entry_holds(entry, address))
			return entry;
	return NULL;
}

static const struct entry *find_covered(struct catalog *catalog, const struct coverage *coverage,
					u64 address)
{
	u32 index = range_map_find(&coverage->by_address, address);

	if (index == RANGE_ABSENT)
		return NULL;

	size_t count = vec_count_keys_up_to(&catalog->units, coverage->unit_offsets.items[index]);
	const struct unit *unit =
		count ? open_listed(catalog, &catalog->units.items[count - 1]) : NULL;
	const struct entry *root = unit ? catalog_root(catalog, unit) : NULL;

	return root ? root_function_at(root, address) : NULL;
}

const struct entry *catalog_function_at(struct catalog *catalog, u64 address)
{
	const struct entry *function = find_covered(catalog, &catalog->listed, address);

	if (function)
		return function;
	if (!catalog->has_unlisted)
		coverage_read_unlisted(&catalog->unlisted, catalog->file, &catalog->listed);
	catalog->has_unlisted = true;
	return find_covered(catalog, &catalog->unlisted, address);
}
