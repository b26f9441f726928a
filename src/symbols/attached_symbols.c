#include "symbols/attached_symbols.h"

static bool describes(const struct attachment *symbols, const struct attached_symbols *wanted)
{
	return symbols->kind == ATTACHMENT_KERNEL_SYMBOLS && symbols->key == wanted->start &&
	       !strcmp(symbols->name, wanted->name) &&
	       (!symbols->build_id.size || !wanted->build_id.size ||
		build_id_equal(&symbols->build_id, &wanted->build_id));
}

/* A module that was loaded several times has a list for each time. */
static void take_new(const struct attachments *attachments, struct attached_symbols *attached)
{
	struct symbol_table table = { 0 };

	for (const struct attachment *symbols;
	     (symbols = attachments_next(attachments, &attached->known.walk));) {
		struct cursor in = cursor_over(symbols->content, attachments->big_endian);
		struct attached_symbol symbol;

		if (!describes(symbols, attached))
			continue;
		while (attached_symbol_next(&in, &symbol))
			vec_push(&table.entries,
				 (struct symbol_entry){ symbol.start, symbol.start + symbol.size,
							symbol.name, .traits = SYMBOL_SIZED });
	}
	if (!table.entries.count)
		return;
	symbol_table_finish(&table);
	late_symbols_add(&attached->known, &table);
}

bool attached_symbols_load(const struct attachments *attachments, struct attached_symbols *attached)
{
	take_new(attachments, attached);
	attached->is_used = attached->known.layers.count ||
			    attachments_are_coming(attachments, ATTACHMENT_KERNEL_SYMBOLS);
	return attached->is_used;
}

const struct symbol *attached_symbol_at(struct symbolizer *symbolizer,
					struct attached_symbols *attached, u64 address)
{
	GUARD(&attached->known.lock);
	take_new(symbolizer_attachments(symbolizer), attached);
	return late_symbol_at(symbolizer, &attached->known, address);
}
