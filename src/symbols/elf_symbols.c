#include "symbols/elf_symbols.h"

#include "elf/go_table.h"

/* In the first ppc64 ABI a function's symbol is at a descriptor, which starts with its address. */
struct descriptors {
	u64 address;
	struct bytes bytes;
};

static struct error *find_descriptors(const struct elf_file *image, struct descriptors *descriptors)
{
	const struct elf_section *section = image && image->arch->has_function_descriptors
						    ? elf_find_section(image, ".opd")
						    : NULL;

	if (!section)
		return NULL;
	descriptors->address = section->address;
	return elf_section_bytes(image, section, &descriptors->bytes);
}

/* NULL if the file has lost its section headers, or the index is not that of a section. */
static const struct elf_section *section_of(const struct elf_file *elf,
					    const struct elf_symbol *symbol)
{
	return symbol->section < elf->section_count ? &elf->sections[symbol->section] : NULL;
}

static bool is_wanted(const struct elf_file *elf, const struct elf_symbol *symbol)
{
	const struct elf_section *section = section_of(elf, symbol);

	if (symbol->section == SHN_UNDEF || symbol->section == ELF_NO_SECTION)
		return false;
	if (section ? !(section->flags & SHF_ALLOC) : !symbol->size)
		return false;
	if (symbol->type != STT_NOTYPE)
		return symbol->is_function || symbol->type == STT_OBJECT;
	/* Labels in assembly, but not mapping symbols ($t) nor the assembler's own (.L1). */
	return section && section->flags & SHF_EXECINSTR && !strchr("$.", symbol->name[0]);
}

static u32 traits_of(const struct elf_symbol *symbol)
{
	return (symbol->size ? SYMBOL_SIZED : 0) | (symbol->type != STT_NOTYPE ? SYMBOL_TYPED : 0) |
	       (symbol->type == STT_GNU_IFUNC ? SYMBOL_INDIRECT : 0) |
	       (symbol->binding != STB_WEAK ? SYMBOL_STRONG : 0) |
	       (symbol->binding == STB_GLOBAL ? SYMBOL_GLOBAL : 0);
}

static void add_symbol(struct symbol_table *table, const struct elf_file *elf,
		       const struct elf_symbol *symbol, const struct descriptors *descriptors)
{
	const struct elf_section *section = section_of(elf, symbol);
	struct symbol_entry entry = { symbol->start, 0, symbol->name, 0, traits_of(symbol) };
	u64 descriptor = symbol->value - descriptors->address;

	if (descriptor < descriptors->bytes.size &&
	    descriptors->bytes.size - descriptor >= sizeof(u64)) {
		entry.start = load_u64(descriptors->bytes.data + descriptor, elf->big_endian);
		if (!symbol->size)
			return;
	}
	entry.end = symbol->size ? entry.start + symbol->size : section->address + section->size;
	if (entry.end > entry.start)
		vec_push(&table->entries, entry);
}

static void add_symbols(struct symbol_table *table, const struct elf_symbols *symbols,
			const struct descriptors *descriptors)
{
	vec_reserve(&table->entries, symbols->count);
	for (size_t i = 1; i < symbols->count; i++) {
		struct elf_symbol symbol = elf_symbol_at(symbols, i);

		if (is_wanted(symbols->elf, &symbol))
			add_symbol(table, symbols->elf, &symbol, descriptors);
	}
}

static void add_go_functions(struct symbol_table *table, const struct binary *binary)
{
	struct go_table go;
	struct go_function function;
	u64 covered = 0, unused;

	go_table_open(&go, binary->image);
	if (!go.count || binary_symbol_value(binary, "runtime.text", &unused))
		return;
	for (size_t i = 0; i < go.count; i++) {
		if (!go_function_at(&go, i, &function) || function.start < covered)
			continue;
		covered = function.limit;
		vec_push(&table->entries,
			 (struct symbol_entry){ function.start, go_function_end(&go, &function),
						function.name, 0, SYMBOL_SIZED | SYMBOL_TYPED });
	}
}

static struct error *open_mini_debug_info(const struct elf_file *image, struct elf_file **mini)
{
	struct bytes packed;

	TRY(elf_section_bytes(image, elf_find_section(image, ".gnu_debugdata"), &packed));
	if (!packed.size)
		return NULL;

	AUTO_FREE char *path = xasprintf("%s: section .gnu_debugdata", image->path);

	return elf_open_bytes(path, packed, mini);
}

void binary_symbols_read(struct binary_symbols *symbols, const struct binary *binary,
			 struct warnings *warnings)
{
	const struct elf_file *image = binary->image, *full = binary_symbol_file(binary);
	struct descriptors descriptors = { 0 };
	struct elf_symbols table;

	warnings_add_error(warnings, find_descriptors(image, &descriptors));
	if (!full && image) {
		warnings_add_error(warnings,
				   open_mini_debug_info(image, &symbols->mini_debug_info));
		full = symbols->mini_debug_info;
	}
	warnings_add_error(
		warnings,
		elf_symbols_open(full, full ? elf_find_section_of_type(full, SHT_SYMTAB) : NULL,
				 &table));
	add_symbols(&symbols->table, &table, &descriptors);
	if (image) {
		warnings_add_error(warnings, elf_dynamic_symbols_open(image, &table));
		add_symbols(&symbols->table, &table, &descriptors);
	}
	add_go_functions(&symbols->table, binary);
	symbol_table_finish(&symbols->table);
}

void binary_symbols_free(struct binary_symbols *symbols)
{
	symbol_table_free(&symbols->table);
	elf_close(symbols->mini_debug_info);
	symbols->mini_debug_info = NULL;
}

bool binary_symbol_value(const struct binary *binary, const char *name, u64 *value)
{
	struct elf_symbols table = elf_best_symbols(binary_symbol_file(binary));

	/* Backwards, because global symbols come last. */
	for (size_t i = table.count; i--;) {
		struct elf_symbol symbol = elf_symbol_at(&table, i);

		if (symbol.section != SHN_UNDEF && !strcmp(symbol.name, name)) {
			*value = symbol.value;
			return true;
		}
	}
	return false;
}

bool binary_function_address(const struct binary *binary, const char *name, u64 distance,
			     u64 *address)
{
	struct elf_symbols table = elf_best_symbols(binary_symbol_file(binary));
	size_t count = 0;
	u64 size = 0;

	for (size_t i = 1; i < table.count; i++) {
		struct elf_symbol symbol = elf_symbol_at(&table, i);

		if (symbol.type != STT_FUNC || !symbol.size || strcmp(symbol.name, name))
			continue;
		*address = symbol.start + distance;
		size = symbol.size;
		count++;
	}
	return count == 1 && distance < size;
}
