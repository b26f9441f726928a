#include "unwind/go_table.h"

#include "base/sort.h"
#include "base/text.h"

#define MAGIC_SINCE_1_18 0xfffffff0
#define MAGIC_SINCE_1_20 0xfffffff1
#define FLAGS_OFFSET_SINCE_1_18 37
#define FLAGS_OFFSET_SINCE_1_20 41
#define FLAG_TOP_FRAME 1
#define FLAG_WRITES_STACK_POINTER 2

/* Two 32-bit offsets: of the function's code, and of its record. One more entry ends the code. */
#define INDEX_ENTRY_SIZE 8
/* The header's offsets of the tables of units, files and values by address. */
#define UNUSED_TABLES 3
#define LARGEST_TEXT_PADDING 64

static u32 index_field(const struct go_table *table, size_t index, size_t field)
{
	return load_u32(table->functions.data + index * INDEX_ENTRY_SIZE + field * sizeof(u32),
			table->big_endian);
}

static struct bytes bytes_from(struct bytes bytes, u64 offset)
{
	return offset < bytes.size ? (struct bytes){ bytes.data + offset, bytes.size - offset }
				   : (struct bytes){ 0 };
}

static bool read_header(struct go_table *table, const struct elf_file *elf, struct bytes bytes)
{
	struct cursor header = cursor_over(bytes, elf->big_endian);
	u32 magic = cursor_u32(&header);
	unsigned word_size = elf_word_size(elf);

	if ((magic != MAGIC_SINCE_1_18 && magic != MAGIC_SINCE_1_20) || cursor_u16(&header))
		return false;

	u8 instruction_size = cursor_u8(&header);

	if (!instruction_size || instruction_size > 4 || cursor_u8(&header) != word_size)
		return false;

	u64 count = cursor_uint(&header, word_size);

	cursor_skip(&header, word_size); /* the number of files */
	table->text_start = cursor_uint(&header, word_size);
	table->names = bytes_from(bytes, cursor_uint(&header, word_size));
	cursor_take_array(&header, UNUSED_TABLES, word_size);
	table->functions = bytes_from(bytes, cursor_uint(&header, word_size));
	if (header.failed || !count || count >= table->functions.size / INDEX_ENTRY_SIZE)
		return false;
	table->count = (size_t)count;
	table->big_endian = elf->big_endian;
	table->flags_offset =
		magic == MAGIC_SINCE_1_18 ? FLAGS_OFFSET_SINCE_1_18 : FLAGS_OFFSET_SINCE_1_20;
	return true;
}

/* A C linker merges the table of a position-independent program into .data.rel.ro. */
static bool find_header(struct go_table *table, const struct elf_file *elf)
{
	const struct elf_section *section =
		elf_find_section(elf, ".gopclntab")
			?: elf_find_section(elf, ".data.rel.ro.gopclntab");

	if (!section && elf_find_section(elf, ".go.buildinfo"))
		section = elf_find_section(elf, ".data.rel.ro");
	if (!section)
		return false;

	struct bytes bytes = elf_file_range(elf, section->offset, section->size);

	for (size_t offset = 0; offset < bytes.size; offset += elf_word_size(elf))
		if (read_header(table, elf, bytes_from(bytes, offset)))
			return true;
	return false;
}

/* For a header that leaves it to the loader. 0 if nothing tells. */
static u64 find_text_start(const struct go_table *table, const struct binary *binary)
{
	const struct elf_section *text = elf_find_section(binary->image, ".text");
	struct elf_symbols symbols = elf_best_symbols(binary_symbol_file(binary));

	if (text && text->size - index_field(table, table->count, 0) < LARGEST_TEXT_PADDING)
		return text->address;
	for (size_t i = 1; i < symbols.count; i++) {
		struct elf_symbol symbol = elf_symbol_at(&symbols, i);

		if (!strcmp(symbol.name, "runtime.text"))
			return symbol.value;
	}
	return 0;
}

static void seek(struct go_table *table, const struct binary *binary)
{
	if (binary->image && find_header(table, binary->image) && !table->text_start)
		table->text_start = find_text_start(table, binary);
	if (!table->text_start)
		table->count = 0;
	table->goes_by_names = !table->count &&
			       elf_find_section(binary->image ?: binary->debug, ".note.go.buildid");
}

/* No bytes if the address is not in Go code. */
static struct bytes record_at(const struct go_table *table, u64 address)
{
	u64 offset = address - table->text_start;

	if (!table->count || offset >= index_field(table, table->count, 0))
		return (struct bytes){ 0 };

	size_t low = COUNT_LEADING(i, table->count, index_field(table, i, 0) <= offset);

	return low ? bytes_from(table->functions, index_field(table, low - 1, 1))
		   : (struct bytes){ 0 };
}

/* Go's own tracebacks end at its signal handler, but the interrupted code lies beyond. */
static bool handles_signals(const struct go_table *table, struct bytes record)
{
	u32 offset = load_u32(record.data + sizeof(u32), table->big_endian);
	struct cursor name = cursor_over(bytes_from(table->names, offset), table->big_endian);

	return !strcmp(cursor_string(&name), "runtime.sigtramp");
}

static enum go_role role_by_name(const struct function_bounds *function)
{
	static const char *const switchers[] = {
		"runtime.systemstack", "runtime.mcall",
		"runtime.morestack",   "runtime.asmcgocall",
		"runtime.cgocallback", "runtime.cgocallback_gofunc",
		"runtime.gogo",        "gogo",
		"runtime.clone",       "runtime.nanotime",
		"runtime.nanotime1",   "runtime.walltime",
		"runtime.walltime1",   "time.now",
	};

	for (size_t i = 0; function && i < ARRAY_SIZE(switchers); i++) {
		if (!starts_with(function->name, switchers[i]))
			continue;

		const char *suffix = function->name + strlen(switchers[i]);

		if (!*suffix || !strcmp(suffix, ".abi0"))
			return GO_SWITCHES_STACK;
	}
	return GO_ORDINARY;
}

enum go_role go_role_at(struct go_table *table, struct bounds_table *bounds,
			const struct binary *binary, u64 address)
{
	if (once_begin(&table->sought)) {
		seek(table, binary);
		once_end(&table->sought);
	}
	if (table->goes_by_names)
		return role_by_name(bounds_at(bounds, binary, address));

	struct bytes record = record_at(table, address);
	u8 flags = record.size > table->flags_offset ? record.data[table->flags_offset] : 0;

	if (flags & FLAG_TOP_FRAME && !handles_signals(table, record))
		return GO_ROOT;
	return flags & FLAG_WRITES_STACK_POINTER ? GO_SWITCHES_STACK : GO_ORDINARY;
}
