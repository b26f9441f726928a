#include "symbols/attached_symbols.h"

static bool describes(const struct attachment *symbols, const char *name, u64 start,
		      const struct build_id *build_id)
{
	return symbols->kind == ATTACHMENT_KERNEL_SYMBOLS && symbols->key == start &&
	       !strcmp(symbols->name, name) &&
	       (!symbols->build_id.size || !build_id->size ||
		build_id_equal(&symbols->build_id, build_id));
}

bool attached_symbols_load(const struct origin *origin, const char *name, u64 start,
			   const struct build_id *build_id, struct symbol_table *table)
{
	const struct attachments *attachments = origin->attachments;

	/* A module that was loaded several times has a list for each time. */
	for (size_t i = 0; attachments && i < attachments->all.count; i++) {
		const struct attachment *symbols = &attachments->all.items[i];
		struct cursor in = cursor_over(symbols->content, attachments->big_endian);
		struct attached_symbol symbol;

		while (describes(symbols, name, start, build_id) &&
		       attached_symbol_next(&in, &symbol))
			vec_push(&table->entries,
				 (struct symbol_entry){ symbol.start, symbol.start + symbol.size,
							symbol.name, .traits = SYMBOL_SIZED });
	}
	if (table->entries.count)
		symbol_table_finish(table);
	return table->entries.count;
}
