/* Named address ranges. Names are not read, and aliases not weighed, until one is hit. */
#pragma once

#include "base/vec.h"

/* Among aliases of one size, a higher sum is the better name. */
enum symbol_trait {
	SYMBOL_GLOBAL = 1,
	SYMBOL_STRONG = 2,
	SYMBOL_INDIRECT = 4, /* says what its resolver, an alias of it, resolves */
	SYMBOL_TYPED = 8,
	SYMBOL_SIZED = 16,
};

struct symbol_entry {
	u64 start;
	u64 end; /* without SYMBOL_SIZED, how far it may reach if no other symbol comes first */
	const char *name;
	u32 length; /* 0 if the name ends in a NUL */
	u32 traits;
};

struct symbol_range {
	u64 start;
	u32 entry; /* the first of the aliases, or NO_SYMBOL_ENTRY in a gap */
};

#define NO_SYMBOL_ENTRY UINT32_MAX

/* A zeroed table is empty. Push entries, finish it once, and then any thread may search it. */
struct symbol_table {
	VEC(struct symbol_entry) entries;
	VEC(struct symbol_range) ranges;
	bool is_log; /* entries at one address are successors, not aliases */
};

/* Where symbols overlap the inner one wins, but a label does not interrupt a sized symbol. */
void symbol_table_finish(struct symbol_table *table);
/* For names that all lie in one text: where symbols overlap, the one written later wins. */
void symbol_table_finish_as_log(struct symbol_table *table);
void symbol_table_free(struct symbol_table *table);

/* NO_SYMBOL_ENTRY if no symbol covers the address. */
u32 symbol_table_find(const struct symbol_table *table, u64 address);
/* The best name among the aliases of what was found; empty if it only marks an end. */
struct bytes symbol_table_name(const struct symbol_table *table, u32 entry);

static inline struct bytes symbol_entry_name(const struct symbol_entry *entry)
{
	return (struct bytes){ (const u8 *)entry->name,
			       entry->length ? entry->length : strlen(entry->name) };
}
