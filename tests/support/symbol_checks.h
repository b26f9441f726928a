/* What holds of a finished symbol table, whatever it was read from. */
#pragma once

#include "symbols/table.h"

static inline void check_symbol_table(const struct symbol_table *table)
{
	for (size_t i = 0; i < table->ranges.count; i++) {
		const struct symbol_range *range = &table->ranges.items[i];

		if (symbol_table_find(table, range->start) != range->entry)
			abort();
		if (range->entry == NO_SYMBOL_ENTRY)
			continue;

		const struct symbol_entry *entry = &table->entries.items[range->entry];

		/* A range lies within its symbol, so the last one is a gap. */
		if (i + 1 == table->ranges.count || range->start < entry->start ||
		    range[1].start > entry->end)
			abort();
		symbol_table_name(table, range->entry);
	}
}
