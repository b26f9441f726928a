#include "symbols/late_symbols.h"

void late_symbols_add(struct late_symbols *late, struct symbol_table *table)
{
	if (!table->ranges.count) {
		symbol_table_free(table);
		return;
	}

	struct symbol_layer layer = { table->ranges.items[0].start, vec_last(&table->ranges).start,
				      xmemdup(table, sizeof(*table)) };

	shown_symbols_init(&layer.shown, layer.table);
	vec_push(&late->layers, layer);
}

void late_symbols_discard(struct late_symbols *late)
{
	late->first_valid = late->layers.count;
}

const struct symbol *late_symbol_at(struct symbolizer *symbolizer, struct late_symbols *late,
				    u64 address)
{
	const struct symbol *symbol = NULL;

	for (size_t i = late->layers.count; !symbol && i > late->first_valid; i--) {
		struct symbol_layer *layer = &late->layers.items[i - 1];

		if (address >= layer->start && address < layer->end)
			symbol = shown_symbol_at(symbolizer, &layer->shown, address, address);
	}
	return symbol;
}

void late_symbols_free(struct late_symbols *late)
{
	vec_for_each(layer, &late->layers) {
		shown_symbols_free(&layer->shown);
		symbol_table_free(layer->table);
		free(layer->table);
	}
	vec_free(&late->layers);
}
