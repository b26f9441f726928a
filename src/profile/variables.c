#include "profile/variables.h"

#include "symbols/demangle.h"
#include "symbols/elf_symbols.h"

/* A file's data and bss are at most a few mappings above its code. */
#define MOST_MAPPINGS_BETWEEN 16

/* A mapping starts at a page's border, where the file may still be in the segment before. */
static bool find_load_bias(const struct binary *binary, const struct mapping *code, u64 *bias)
{
	u64 offset = code->offset, address;
	bool holds_code = !binary->image;

	for (size_t i = 0; !holds_code && i < binary->image->segment_count; i++) {
		const struct elf_segment *segment = &binary->image->segments[i];

		holds_code = segment->type == PT_LOAD && segment->flags & PF_X &&
			     segment->offset + segment->file_size > code->offset;
		if (holds_code)
			offset = MAX(offset, segment->offset);
	}
	if (!holds_code || !binary_address(binary, offset, &address))
		return false;
	*bias = code->start + (offset - code->offset) - address;
	return true;
}

/*
 * A loader first maps the whole program as code. Its data then replaces a part of that, which a
 * recording is not told, so a mapping that is marked as code may hold none.
 */
static const struct dso *program_below(struct profile *profile, const struct address_space *space,
				       u64 address, u64 *bias)
{
	const struct mapping *mapping = mapping_tree_find_below(space->mappings, address);

	for (int i = 0; mapping && i < MOST_MAPPINGS_BETWEEN; i++) {
		if (mapping->executable && mapping->dso->kind == DSO_FILE) {
			const struct binary *binary =
				symbolizer_binary(profile_symbolizer(profile, mapping->dso));

			if (binary && find_load_bias(binary, mapping, bias))
				return mapping->dso;
		}
		mapping = mapping->start
				  ? mapping_tree_find_below(space->mappings, mapping->start - 1)
				  : NULL;
	}
	return NULL;
}

static const struct symbol_table *table_of(struct variables *variables, const struct dso *dso,
					   const struct binary *binary, struct warnings *warnings)
{
	struct binary_symbols *symbols = map_get(&variables->tables, dso->id);

	if (!symbols) {
		symbols = NEW(struct binary_symbols);
		binary_symbols_read(symbols, binary, warnings);
		map_put(&variables->tables, dso->id, symbols);
	}
	return &symbols->table;
}

static const char *shown_name(struct variables *variables, const struct profile *profile,
			      struct bytes name)
{
	CLEANUP(buffer_free) struct buffer text = { 0 };
	AUTO_FREE char *plain = xstrndup((const char *)name.data, name.size);
	bool is_demangled = !profile->options.symbols.no_demangle && may_be_mangled(plain) &&
			    demangle(plain, false, &text);

	return interner_string(&variables->names, is_demangled ? buffer_text(&text) : plain);
}

struct variable variables_find(struct variables *variables, struct profile *profile,
			       const struct address_space *space, u64 address)
{
	u64 bias;
	const struct dso *program = program_below(profile, space, address, &bias);

	if (!program)
		return (struct variable){ 0 };

	const struct symbol_table *table = table_of(
		variables, program, symbolizer_binary(profile_symbolizer(profile, program)),
		profile->warnings);
	u32 found = symbol_table_find(table, address - bias);

	if (found == NO_SYMBOL_ENTRY || !(table->entries.items[found].traits & SYMBOL_SIZED))
		return (struct variable){ 0 };

	const struct symbol_entry *entry = &table->entries.items[found];

	return (struct variable){ shown_name(variables, profile, symbol_table_name(table, found)),
				  address - bias - entry->start, entry->end - entry->start };
}

void variables_free(struct variables *variables)
{
	map_for_each(slot, &variables->tables) {
		binary_symbols_free(slot->value);
		free(slot->value);
	}
	map_free(&variables->tables);
	interner_free(&variables->names);
}
