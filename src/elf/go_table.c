#include "elf/go_table.h"

#include "base/sort.h"
#include "elf/tables.h"

#define MAGIC_SINCE_1_18 0xfffffff0
#define MAGIC_SINCE_1_20 0xfffffff1

/* Two 32-bit offsets: of the function's code, and of its record. One more entry ends the code. */
#define INDEX_ENTRY_SIZE 8
#define LARGEST_TEXT_PADDING 64
#define LARGEST_HEADER 256

/* Places in the two lists of offsets that end a function's record. */
#define RUNS_OF_INLINED_CALLS 2
#define DATA_OF_INLINE_TREE 3

/* Words of the runtime's `moduledata` that have kept their places. */
enum module_word {
	MODULE_CODE_END = 21,
	MODULE_TEXT = 22
};

static u32 index_field(const struct go_table *table, size_t index, size_t field)
{
	return load_u32(table->functions.data + index * INDEX_ENTRY_SIZE + field * sizeof(u32),
			table->elf->big_endian);
}

static struct bytes bytes_from(struct bytes bytes, u64 offset)
{
	return offset < bytes.size ? (struct bytes){ bytes.data + offset, bytes.size - offset }
				   : (struct bytes){ 0 };
}

static bool read_header(struct go_table *table, struct bytes bytes)
{
	struct cursor header = cursor_over(bytes, table->elf->big_endian);
	u32 magic = cursor_u32(&header);
	unsigned word_size = elf_word_size(table->elf);

	if ((magic != MAGIC_SINCE_1_18 && magic != MAGIC_SINCE_1_20) || cursor_u16(&header))
		return false;
	table->is_since_1_20 = magic == MAGIC_SINCE_1_20;
	table->instruction_unit = cursor_u8(&header);
	if (!table->instruction_unit || table->instruction_unit > 4 ||
	    cursor_u8(&header) != word_size)
		return false;

	u64 count = cursor_uint(&header, word_size);
	struct bytes *parts[] = { &table->names, &table->unit_files, &table->file_names,
				  &table->runs, &table->functions };

	cursor_skip(&header, word_size); /* the number of files */
	table->text_start = cursor_uint(&header, word_size);
	for (size_t i = 0; i < ARRAY_SIZE(parts); i++)
		*parts[i] = bytes_from(bytes, cursor_uint(&header, word_size));
	if (header.failed || !count || count >= table->functions.size / INDEX_ENTRY_SIZE)
		return false;
	table->names = elf_string_table(table->names);
	table->file_names = elf_string_table(table->file_names);
	table->count = (size_t)count;
	return true;
}

/* The address of the header in those bytes of the file, or 0. */
static u64 find_header_in(struct go_table *table, u64 offset, u64 size, u64 address)
{
	struct bytes bytes = elf_file_range(table->elf, offset, size);

	for (size_t at = 0; at < bytes.size; at += elf_word_size(table->elf))
		if (read_header(table, bytes_from(bytes, at)))
			return address + at;
	return 0;
}

static bool has_note_of_go(const struct elf_file *elf)
{
	array_for_each(segment, elf->segments, elf->segment_count) {
		struct bytes notes = elf_file_range(elf, segment->offset, segment->file_size);

		if (segment->type == PT_NOTE && notes.size &&
		    memmem(notes.data, notes.size, "Go\0", sizeof("Go\0")))
			return true;
	}
	return false;
}

static u64 find_header(struct go_table *table)
{
	const struct elf_file *elf = table->elf;
	const struct elf_section *section =
		elf_find_section(elf, ".gopclntab")
			?: elf_find_section(elf, ".data.rel.ro.gopclntab");
	u64 address = 0;

	/* A C linker merges the table of a position-independent program into this. */
	if (!section && elf_find_section(elf, ".go.buildinfo"))
		section = elf_find_section(elf, ".data.rel.ro");
	if (section)
		return find_header_in(table, section->offset, section->size, section->address);
	/* The section headers are gone, or have lost their names. */
	if (!has_note_of_go(elf))
		return 0;
	array_for_each(segment, elf->segments, elf->segment_count)
		if (!address && segment->type == PT_LOAD)
			address = find_header_in(table, segment->offset, segment->file_size,
						 segment->address);
	return address;
}

static struct elf_relocations loader_relocations(const struct elf_file *elf)
{
	return elf_relocations_over(elf, elf_dynamic_table(elf, DT_RELA, DT_RELASZ), true);
}

u64 go_module_word(const struct go_table *table, size_t index)
{
	const struct elf_file *elf = table->elf;
	u64 place = table->module + index * elf_word_size(elf);
	struct cursor in_file = cursor_over(elf_bytes_at(elf, place), elf->big_endian);
	u64 value = cursor_uint(&in_file, elf_word_size(elf));
	struct elf_relocations relocations = loader_relocations(elf);

	for (size_t i = 0; !value && i < relocations.count; i++) {
		struct elf_relocation relocation = elf_relocation_at(&relocations, i);

		if (relocation.place == place)
			value = (u64)relocation.addend;
	}
	return value;
}

/* It starts with pointers to the header and to the names that follow that. 0 if there is none. */
static u64 find_module(const struct elf_file *elf, u64 header)
{
	unsigned word_size = elf_word_size(elf);
	struct elf_relocations relocations = loader_relocations(elf);

	for (size_t i = 0; i < relocations.count; i++) {
		struct elf_relocation relocation = elf_relocation_at(&relocations, i);

		if ((u64)relocation.addend == header)
			return relocation.place;
	}
	array_for_each(segment, elf->segments, elf->segment_count) {
		if (segment->type != PT_LOAD || !(segment->flags & PF_W))
			continue;

		struct cursor data = cursor_over(
			elf_file_range(elf, segment->offset, segment->file_size), elf->big_endian);

		for (u64 word = 0, next; cursor_left(&data); word = next) {
			next = cursor_uint(&data, word_size);
			if (word == header && next - header < LARGEST_HEADER)
				return segment->address + cursor_offset(&data) - 2 * (u64)word_size;
		}
	}
	return 0;
}

/* The header has no start in position-independent code, nor since Go 1.26. 0 if nothing tells. */
static u64 find_text_start(const struct go_table *table)
{
	const struct elf_section *text = elf_find_section(table->elf, ".text");
	u32 code_size = index_field(table, table->count, 0);

	if (table->module) {
		u64 start = go_module_word(table, MODULE_TEXT);

		/* Else a C linker has moved parts of the code, and the offsets are not true. */
		return go_module_word(table, MODULE_CODE_END) - start == code_size ? start : 0;
	}
	if (!table->text_start && text && text->size - code_size < LARGEST_TEXT_PADDING)
		return text->address;
	return table->text_start;
}

void go_table_open(struct go_table *table, const struct elf_file *elf)
{
	*table = (struct go_table){ elf };

	u64 header = elf ? find_header(table) : 0;

	if (header) {
		table->module = find_module(elf, header);
		table->text_start = find_text_start(table);
	}
	if (!header || !table->text_start)
		*table = (struct go_table){ 0 };
}

static u32 listed_offset(struct cursor *record, u32 count, u32 index, u32 otherwise)
{
	const u8 *list = cursor_take_array(record, count, sizeof(u32));

	return list && index < count ? load_u32(list + index * sizeof(u32), record->big_endian)
				     : otherwise;
}

bool go_function_at(const struct go_table *table, size_t index, struct go_function *function)
{
	struct cursor record = cursor_over(
		bytes_from(table->functions, index_field(table, index, 1)), table->elf->big_endian);

	function->start = table->text_start + index_field(table, index, 0);
	function->limit = table->text_start + index_field(table, index + 1, 0);
	cursor_skip(&record, sizeof(u32)); /* the start, again */
	function->name = elf_string(table->names, cursor_u32(&record));
	cursor_skip(&record, 2 * sizeof(u32)); /* for arguments and deferred calls */
	function->frame_sizes = cursor_u32(&record);
	function->files = cursor_u32(&record);
	function->lines = cursor_u32(&record);

	u32 run_lists = cursor_u32(&record);

	function->first_unit_file = cursor_u32(&record);
	/* Its first line, and a number that has other meanings in each release. */
	cursor_skip(&record, (table->is_since_1_20 ? sizeof(u32) : 0) + 1);
	function->flags = cursor_u8(&record);
	cursor_skip(&record, 1);

	u8 data_count = cursor_u8(&record);

	function->inlined_calls = listed_offset(&record, run_lists, RUNS_OF_INLINED_CALLS, 0);
	function->inline_tree = listed_offset(&record, data_count, DATA_OF_INLINE_TREE, UINT32_MAX);
	return !record.failed && function->start < function->limit;
}

bool go_function_find(const struct go_table *table, u64 address, struct go_function *function)
{
	u64 offset = address - table->text_start;

	if (!table->count || offset >= index_field(table, table->count, 0))
		return false;

	size_t count = COUNT_LEADING(i, table->count, index_field(table, i, 0) <= offset);

	return count && go_function_at(table, count - 1, function);
}

struct run {
	u64 end;
	u32 value;
};

/* The run that holds `address`, else the last. Each is a change of the value and a length. */
static struct run run_at(const struct go_table *table, const struct go_function *function, u32 runs,
			 u64 address)
{
	struct cursor in = cursor_over(bytes_from(table->runs, runs), false);
	struct run run = { function->start, (u32)GO_NO_VALUE };

	while (runs && run.end <= address) {
		u32 change = (u32)cursor_uleb(&in), length = (u32)cursor_uleb(&in);

		if (!length || (!change && run.end != function->start))
			break;
		run.value += change >> 1 ^ -(change & 1);
		run.end += (u64)length * table->instruction_unit;
	}
	return run;
}

u64 go_function_end(const struct go_table *table, const struct go_function *function)
{
	u64 end = run_at(table, function, function->frame_sizes, function->limit - 1).end;

	return end == function->start ? function->limit : MIN(end, function->limit);
}

u64 go_frame_start(const struct go_table *table, const struct go_function *function)
{
	return run_at(table, function, function->frame_sizes, function->start).end;
}

s32 go_value_at(const struct go_table *table, const struct go_function *function, u32 runs,
		u64 address)
{
	struct run run = run_at(table, function, runs, address);

	return address < run.end ? (s32)run.value : GO_NO_VALUE;
}
