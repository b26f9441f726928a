#include "symbols/folded.h"

#include "base/text.h"
#include "symbols/demangle.h"

static bool comment_mentions(const struct elf_file *elf, const char *word)
{
	const struct elf_section *section = elf_find_section(elf, ".comment");
	struct bytes text =
		section ? elf_file_range(elf, section->offset, section->size) : (struct bytes){ 0 };

	return text.size && memmem(text.data, text.size, word, strlen(word));
}

/* GNU ld has no --icf. */
static bool linker_can_fold(const struct elf_file *elf)
{
	return elf_find_section(elf, ".note.gnu.gold-version") || comment_mentions(elf, "LLD") ||
	       comment_mentions(elf, "mold ");
}

/* The variants of a constructor read alike, and so do malloc and __malloc. */
static const char *plain_name(const char *name, struct buffer *space)
{
	if (may_be_mangled(name) && demangle(name, true, space))
		return buffer_text(space);
	return name + strspn(name, "_");
}

static bool are_one_function(const char *left, const char *right)
{
	CLEANUP(buffer_free) struct buffer left_space = { 0 };
	CLEANUP(buffer_free) struct buffer right_space = { 0 };

	return !strcmp(plain_name(left, &left_space), plain_name(right, &right_space));
}

/* Compilers add suffixes such as ".isra.0", and gcc gives a static function no linkage name. */
static bool may_be_symbol_of(const char *symbol, const char *function)
{
	size_t length = strcspn(function, "<");
	AUTO_FREE char *mangled = xasprintf("%zu%.*s", length, (int)length, function);

	return (starts_with(symbol, function) && symbol[strlen(function)] == '.') ||
	       (may_be_mangled(symbol) && strstr(symbol, mangled));
}

static size_t count_aliases(const struct symbol_table *table, u32 entry)
{
	const struct symbol_entry *entries = table->entries.items;
	size_t end = entry;

	while (end < table->entries.count && entries[end].start == entries[entry].start)
		end++;
	return end - entry;
}

/* This spares most programs the reading of DWARF. C libraries alias unlike names on purpose. */
static bool may_be_folded(const struct elf_file *debug, const struct symbol_entry *aliases,
			  size_t count, const char *best)
{
	if (count < 2 || !debug || (!may_be_mangled(best) && !linker_can_fold(debug)))
		return false;
	for (size_t i = 0; i < count; i++)
		if (aliases[i].traits & SYMBOL_SIZED && !are_one_function(aliases[i].name, best))
			return true;
	return false;
}

static const char *symbol_of(const struct symbol_entry *aliases, size_t count, const char *function)
{
	const char *likely = NULL;

	for (size_t i = 0; i < count; i++) {
		if (!strcmp(aliases[i].name, function))
			return aliases[i].name;
		if (!likely && may_be_symbol_of(aliases[i].name, function))
			likely = aliases[i].name;
	}
	return likely;
}

struct bytes folded_function_name(struct symbolizer *symbolizer, const struct symbol_table *table,
				  u32 entry, struct bytes best)
{
	const struct symbol_entry *aliases = &table->entries.items[entry];
	size_t count = count_aliases(table, entry);
	const char *name = (const char *)best.data;
	struct source_frame outermost;

	if (!best.size ||
	    !may_be_folded(symbolizer_binary(symbolizer)->debug, aliases, count, name) ||
	    !symbolizer_source_index(symbolizer) ||
	    !source_index_frames(symbolizer_source_index(symbolizer), aliases->start, &outermost,
				 1) ||
	    !outermost.function)
		return best;

	const char *described = symbol_of(aliases, count, outermost.function);

	return described && !are_one_function(described, name) ? bytes_of(described) : best;
}
