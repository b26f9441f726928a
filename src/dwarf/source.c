#include "dwarf/source.h"

#include "dwarf/coverage.h"
#include "dwarf/functions.h"
#include "dwarf/line_table.h"
#include "dwarf/split.h"
#include "dwarf/supplement.h"

/* What has been read of a unit that an address hit. */
struct source_unit {
	const struct unit *unit;
	struct line_table lines;
	struct once split_sought;
	const struct unit *split;
	struct functions functions;
};

struct unit_entry {
	struct once read;
	struct source_unit *unit; /* NULL if it is malformed */
};

struct directory {
	struct once read;
	struct coverage coverage;
	struct unit_entry *entries; /* one for each unit in `coverage` */
};

struct source_index {
	struct dwarf_file *file;
	struct directory listed, unlisted;
	struct split_files split_files;
};

struct source_index *source_index_new(const struct elf_file *elf, companion_opener *open_companion,
				      void *context, struct warnings *warnings)
{
	if (!elf_find_section(elf, ".debug_info"))
		return NULL;

	struct source_index *index = NEW(struct source_index);

	index->file = dwarf_file_new(elf, warnings);
	index->file->sections.is_read_sparsely = true;
	index->file->code = code_rules_of(elf);
	index->file->finder = (struct companion_finder){ open_companion, context };
	return index;
}

void source_index_set_image(struct source_index *index, const struct elf_file *image)
{
	index->split_files.image = image;
}

static void free_unit(struct source_unit *unit)
{
	if (!unit)
		return;
	line_table_free(&unit->lines);
	functions_free(&unit->functions);
	if (unit->split)
		dwarf_file_free(unit->split->file);
	free(unit);
}

static void free_directory(struct directory *directory)
{
	for (size_t i = 0; i < directory->coverage.unit_offsets.count; i++)
		free_unit(directory->entries[i].unit);
	free(directory->entries);
	coverage_free(&directory->coverage);
}

void source_index_free(struct source_index *index)
{
	if (!index)
		return;
	free_directory(&index->listed);
	free_directory(&index->unlisted);
	split_files_free(&index->split_files);
	dwarf_file_free(index->file);
	free(index);
}

static void read_directory(struct source_index *index, struct directory *directory)
{
	struct coverage *coverage = &directory->coverage;

	if (!once_begin(&directory->read))
		return;
	if (directory == &index->listed)
		coverage_read_listed(coverage, index->file);
	else
		coverage_read_unlisted(coverage, index->file, &index->listed.coverage);
	directory->entries = xcalloc(coverage->unit_offsets.count, sizeof(*directory->entries));
	once_end(&directory->read);
}

static void prepare_lines(struct source_index *index)
{
	struct sections *sections = &index->file->sections;

	read_directory(index, &index->listed);
	sections_get(sections, SECTION_ABBREV);
	sections_get(sections, SECTION_LINE_STR);
	sections_get(sections, SECTION_LINE);
}

static void prepare_functions(struct source_index *index)
{
	static const enum section_id own[] = { SECTION_RNGLISTS, SECTION_RANGES, SECTION_ADDR,
					       SECTION_STR_OFFSETS, SECTION_STR };
	static const enum section_id shared[] = { SECTION_INFO, SECTION_ABBREV, SECTION_STR };

	for (size_t i = 0; i < ARRAY_SIZE(own); i++)
		sections_get(&index->file->sections, own[i]);

	struct dwarf_file *supplement = supplement_of(index->file);

	for (size_t i = 0; supplement && i < ARRAY_SIZE(shared); i++)
		sections_get(&supplement->sections, shared[i]);
}

void source_index_prepare(struct source_index *index, unsigned step)
{
	if (step == 0)
		sections_get(&index->file->sections, SECTION_INFO);
	else if (step == 1)
		prepare_lines(index);
	else
		prepare_functions(index);
}

static struct source_unit *read_unit(struct dwarf_file *file, u64 offset)
{
	const struct unit *unit = dwarf_file_unit_at(file, offset);

	if (!unit)
		return NULL;

	struct source_unit *source = NEW(struct source_unit);

	source->unit = unit;
	line_table_read(&source->lines, unit);
	return source;
}

static struct source_unit *find_in_directory(struct source_index *index,
					     struct directory *directory, u64 address)
{
	read_directory(index, directory);

	u32 found = range_map_find(&directory->coverage.by_address, address);

	if (found == RANGE_ABSENT)
		return NULL;

	struct unit_entry *entry = &directory->entries[found];

	if (once_begin(&entry->read)) {
		entry->unit = read_unit(index->file, directory->coverage.unit_offsets.items[found]);
		once_end(&entry->read);
	}
	return entry->unit;
}

/* Gives the unit of `address`, or NULL, and its row in that unit's line table, or NULL. */
static struct source_unit *find_unit(struct source_index *index, u64 address,
				     const struct line_row **row)
{
	struct source_unit *listed = find_in_directory(index, &index->listed, address);

	*row = listed ? line_table_find(&listed->lines, address) : NULL;
	if (*row)
		return listed;

	struct source_unit *unlisted = find_in_directory(index, &index->unlisted, address);

	if (!unlisted)
		return listed;
	*row = line_table_find(&unlisted->lines, address);
	return unlisted;
}

static struct source_frame source_frame_of(const struct source_unit *unit, u32 file, u32 line)
{
	return (struct source_frame){ .file = line_files_path(&unit->lines.files, file),
				      .md5 = line_files_md5(&unit->lines.files, file),
				      .line = line };
}

bool source_index_line(struct source_index *index, u64 address, struct source_frame *place)
{
	const struct line_row *row;
	const struct source_unit *unit = find_unit(index, address, &row);

	*place = row ? source_frame_of(unit, row->file, row->line) : (struct source_frame){ 0 };
	return row;
}

/* Without its .dwo file a skeleton may still have inlined calls, where clang was asked for that. */
static const struct unit *unit_with_functions(struct source_index *index, struct source_unit *unit)
{
	if (once_begin(&unit->split_sought)) {
		unit->split = split_unit_open(&index->split_files, unit->unit);
		once_end(&unit->split_sought);
	}
	return unit->split ? unit->split : unit->unit;
}

size_t source_index_frames(struct source_index *index, u64 address, struct source_frame *frames,
			   size_t limit)
{
	const struct line_row *row;
	struct source_unit *unit = find_unit(index, address, &row);

	if (!unit || !limit)
		return 0;

	const struct unit *entries = unit_with_functions(index, unit);
	struct scope *scope = functions_find(&unit->functions, entries, &unit->lines, address);
	size_t last = 0;

	frames[0] = row ? source_frame_of(unit, row->file, row->line) : (struct source_frame){ 0 };
	if (!scope)
		return row ? 1 : 0;
	for (; scope_caller(scope); scope = scope_caller(scope)) {
		if (last + 1 < limit)
			frames[last++].function = scope_name(scope, entries);
		frames[last] = source_frame_of(unit, scope->call_file, scope->call_line);
	}
	frames[last].function = scope_name(scope, entries);
	return last + 1;
}
