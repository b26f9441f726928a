#include "symbols/kind.h"

#include "base/spin.h"
#include "symbols/demangle.h"

void *symbolizer_new(struct symbolizer_pool *pool, const struct symbolizer_kind *kind, size_t size)
{
	struct symbolizer *symbolizer = xcalloc(1, size);

	symbolizer->kind = kind;
	symbolizer->pool = pool;
	vec_push(&pool->symbolizers, symbolizer);
	return symbolizer;
}

bool wants_demangling(const struct symbolizer *symbolizer, const char *name)
{
	const struct symbol_options *options = &symbolizer->pool->options;

	return (symbolizer->kind->is_kernel ? options->demangle_kernel : !options->no_demangle) &&
	       may_be_mangled(name);
}

const char *name_as_shown(const struct symbolizer *symbolizer, const char *name,
			  struct buffer *space)
{
	if (wants_demangling(symbolizer, name) &&
	    demangle(name, symbolizer->pool->options.parameter_lists, space))
		return buffer_text(space);
	return name;
}

void shown_symbols_init(struct shown_symbols *shown, const struct symbol_table *table)
{
	shown->table = table;
	shown->by_entry = xcalloc(table->entries.count + 1, sizeof(*shown->by_entry));
}

void shown_symbols_free(struct shown_symbols *shown)
{
	free((void *)shown->by_entry);
}

/* Demangles outside the lock. If two threads do, the first to finish makes the symbol. */
static const struct symbol *show(struct symbolizer *symbolizer, struct shown_symbols *shown,
				 u32 index, u64 shift)
{
	const struct symbol_entry *entry = &shown->table->entries.items[index];
	struct bytes raw = symbol_table_name(shown->table, index);
	u64 end = entry->end;

	if (shown->refine)
		shown->refine(symbolizer, index, &raw, &end);

	AUTO_FREE char *whole = xstrndup(raw.size ? (const char *)raw.data : "", raw.size);
	CLEANUP(buffer_free) struct buffer space = { 0 };
	const char *name = name_as_shown(symbolizer, whole, &space);

	GUARD_SPINNING(&symbolizer->lock);
	const struct symbol *symbol = atomic_load(&shown->by_entry[index]);
	if (!symbol) {
		struct symbol made = { arena_strdup(&symbolizer->arena, name), entry->start + shift,
				       end - entry->start };

		if (name != whole)
			made.mangled = arena_strdup(&symbolizer->arena, whole);
		symbol = arena_copy(&symbolizer->arena, &made, sizeof(made));
		atomic_store(&shown->by_entry[index], symbol);
	}
	return symbol;
}

const struct symbol *shown_symbol_at(struct symbolizer *symbolizer, struct shown_symbols *shown,
				     u64 address, u64 offset)
{
	u32 index = shown->table ? symbol_table_find(shown->table, address) : NO_SYMBOL_ENTRY;

	if (index == NO_SYMBOL_ENTRY)
		return NULL;

	const struct symbol *symbol = atomic_load(&shown->by_entry[index]);

	if (!symbol)
		symbol = show(symbolizer, shown, index, offset - address);
	return *symbol->name && address - shown->table->entries.items[index].start < symbol->size
		       ? symbol
		       : NULL;
}
