#include "analysis/variables.h"

#include "symbols/demangle.h"
#include "symbols/elf_symbols.h"

/* A file's data and bss are at most a few mappings above its code. */
#define MOST_MAPPINGS_BETWEEN 16

static const struct mapping *code_below(const struct address_space *space, u64 address)
{
	const struct mapping *mapping = mapping_tree_find_below(space->mappings, address);

	for (int i = 0; mapping && i < MOST_MAPPINGS_BETWEEN; i++) {
		if (mapping->executable && mapping->module->kind == MODULE_FILE)
			return mapping;
		mapping = mapping->start
				  ? mapping_tree_find_below(space->mappings, mapping->start - 1)
				  : NULL;
	}
	return NULL;
}

/* A mapping starts at a page's border, where the file may still be in the segment before. */
static bool find_load_bias(const struct binary *binary, const struct mapping *code, u64 *bias)
{
	u64 offset = code->offset, address;

	for (size_t i = 0; binary->image && i < binary->image->segment_count; i++) {
		const struct elf_segment *segment = &binary->image->segments[i];

		if (segment->type == PT_LOAD && segment->flags & PF_X &&
		    segment->offset + segment->file_size > code->offset) {
			offset = MAX(offset, segment->offset);
			break;
		}
	}
	if (!binary_address(binary, offset, &address))
		return false;
	*bias = code->start + (offset - code->offset) - address;
	return true;
}

static const struct symbol_table *table_of(struct variables *variables, const struct module *module,
					   const struct binary *binary, struct notes *notes)
{
	struct binary_symbols *symbols = map_get(&variables->tables, module->id);

	if (!symbols) {
		symbols = NEW(struct binary_symbols);
		binary_symbols_read(symbols, binary, notes);
		map_put(&variables->tables, module->id, symbols);
	}
	return &symbols->table;
}

static const char *shown_name(struct variables *variables, const struct profile *profile,
			      struct bytes name)
{
	CLEANUP(buffer_free) struct buffer text = { 0 };
	AUTO_FREE char *plain = xstrndup((const char *)name.data, name.size);
	bool is_demangled = !profile->options.naming.no_demangle && may_be_mangled(plain) &&
			    demangle(plain, false, &text);

	return interner_string(&variables->names, is_demangled ? buffer_text(&text) : plain);
}

struct variable variables_find(struct variables *variables, struct profile *profile,
			       const struct address_space *space, u64 address)
{
	const struct mapping *code = code_below(space, address);
	const struct binary *binary =
		code ? namer_binary(profile_namer(profile, code->module)) : NULL;
	u64 bias;

	if (!binary || !find_load_bias(binary, code, &bias))
		return (struct variable){ 0 };

	const struct symbol_table *table =
		table_of(variables, code->module, binary, profile->notes);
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
