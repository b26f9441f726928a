/* Names in a program, library or vdso. */
#include "symbols/elf_symbols.h"
#include "symbols/folded.h"
#include "symbols/kind.h"
#include "symbols/plt.h"
#include "symbols/symbolizer.h"
#include "unwind/tables.h"

struct file_symbolizer {
	struct symbolizer symbolizer;
	const struct binary *binary;
	struct binary_symbols symbols;
	struct shown_symbols shown;
	struct unwind_tables *unwind_tables; /* for where symbols without a size end */
	u64 plt_start, plt_end;              /* around all sections of stubs */

	struct once stubs_read;
	struct symbol_table stubs;
	struct arena stub_names;
	struct shown_symbols shown_stubs;
};

/* What follows a symbol without a size may be a function whose own symbol was stripped. */
static void refine(struct symbolizer *symbolizer, u32 index, struct bytes *name, u64 *end)
{
	struct file_symbolizer *file = (struct file_symbolizer *)symbolizer;
	const struct symbol_entry *entry = &file->symbols.table.entries.items[index];

	if (entry->traits & SYMBOL_SIZED) {
		*name = folded_function_name(symbolizer, &file->symbols.table, index, *name);
		return;
	}

	u64 function_end = tables_function_end(file->unwind_tables, entry->start);

	*end = MIN(*end, function_end);
}

static void load(struct symbolizer *symbolizer)
{
	struct file_symbolizer *file = (struct file_symbolizer *)symbolizer;
	const struct elf_file *image = file->binary->image;

	binary_symbols_read(&file->symbols, file->binary, symbolizer->pool->warnings);
	shown_symbols_init(&file->shown, &file->symbols.table);
	file->shown.refine = refine;
	file->unwind_tables = unwind_tables_new(file->binary, NULL);
	file->plt_start = UINT64_MAX;
	for (size_t i = 0; image && i < image->section_count; i++) {
		const struct elf_section *section = &image->sections[i];

		if (is_plt_section(section)) {
			file->plt_start = MIN(file->plt_start, section->address);
			file->plt_end = MAX(file->plt_end, section->address + section->size);
		}
	}
}

static const struct symbol *stub_at(struct file_symbolizer *file, u64 address, u64 offset)
{
	if (once_begin(&file->stubs_read)) {
		plt_read(file->binary->image, &file->symbols.table, &file->stub_names,
			 &file->stubs);
		shown_symbols_init(&file->shown_stubs, &file->stubs);
		once_end(&file->stubs_read);
	}
	return shown_symbol_at(&file->symbolizer, &file->shown_stubs, address, offset);
}

static const struct symbol *find_symbol(struct symbolizer *symbolizer, u64 offset)
{
	struct file_symbolizer *file = (struct file_symbolizer *)symbolizer;
	const struct elf_file *image = file->binary->image;
	const struct symbol *symbol = NULL;
	u64 address;

	if (!binary_address(file->binary, offset, &address))
		return NULL;
	if (address >= file->plt_start && address < file->plt_end)
		symbol = stub_at(file, address, offset);
	if (!symbol)
		symbol = shown_symbol_at(symbolizer, &file->shown, address, offset);
	if (!symbol && image && image->arch->plt.is_in_text)
		symbol = stub_at(file, address, offset);
	return symbol;
}

static const struct binary *binary_of(struct symbolizer *symbolizer)
{
	return ((struct file_symbolizer *)symbolizer)->binary;
}

static bool elf_address(struct symbolizer *symbolizer, u64 offset, u64 *address)
{
	return binary_address(binary_of(symbolizer), offset, address);
}

static void release(struct symbolizer *symbolizer)
{
	struct file_symbolizer *file = (struct file_symbolizer *)symbolizer;

	unwind_tables_free(file->unwind_tables);
	shown_symbols_free(&file->shown);
	shown_symbols_free(&file->shown_stubs);
	binary_symbols_free(&file->symbols);
	symbol_table_free(&file->stubs);
	arena_free(&file->stub_names);
}

struct symbolizer *symbolizer_for_file(struct symbolizer_pool *pool, const struct binary *binary)
{
	static const struct symbolizer_kind kind = { .load = load,
						     .symbol = find_symbol,
						     .binary = binary_of,
						     .elf_address = elf_address,
						     .release = release };

	GUARD(&pool->lock);
	struct file_symbolizer *file = map_get(&pool->by_binary, (uintptr_t)binary);
	if (!file) {
		file = symbolizer_new(pool, &kind, sizeof(*file));
		file->binary = binary;
		map_put(&pool->by_binary, (uintptr_t)binary, file);
	}
	return &file->symbolizer;
}
