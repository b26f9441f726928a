/* What the kinds of symbolizer share. Each embeds `struct symbolizer` as its first member. */
#pragma once

#include "base/buffer.h"
#include "base/map.h"
#include "base/once.h"
#include "base/shared_map.h"
#include "finder/finder.h"
#include "symbols/go_source.h"
#include "symbols/symbol.h"
#include "symbols/table.h"

struct symbolizer_pool {
	struct finder *finder;
	struct symbol_options options;
	struct warnings *warnings;
	bool has_tried_early_kallsyms;

	pthread_mutex_t lock; /* for the rest */
	VEC(struct symbolizer *) symbolizers;
	struct map by_binary, by_pid;
	struct symbolizer *assumed_kernel; /* for modules that come without one */
	struct file_content early_kallsyms;
};

struct symbolizer_kind {
	bool is_kernel;
	/* Optional. Runs once, before `symbol`. */
	void (*load)(struct symbolizer *symbolizer);
	const struct symbol *(*symbol)(struct symbolizer *symbolizer, u64 offset);
	/* These two are NULL if no file stands behind the names. */
	const struct binary *(*binary)(struct symbolizer *symbolizer);
	bool (*elf_address)(struct symbolizer *symbolizer, u64 offset, u64 *address);
	/* Optional: the file and line of code that has no DWARF. */
	bool (*line)(struct symbolizer *symbolizer, u64 offset, const char **file, u32 *line);
	void (*release)(struct symbolizer *symbolizer);
};

struct symbolizer {
	const struct symbolizer_kind *kind;
	struct symbolizer_pool *pool;
	struct once loaded, source_opened;
	struct source_index *source;
	struct go_source go_source; /* for where `source` says nothing */

	pthread_mutex_t lock; /* for the rest */
	struct arena arena;
	struct shared_map demangled; /* by the address of a name in the DWARF */
};

/* A zeroed symbolizer of `size` bytes, which `pool` owns. The caller holds its lock. */
void *symbolizer_new(struct symbolizer_pool *pool, const struct symbolizer_kind *kind, size_t size);

static inline const struct attachments *symbolizer_attachments(const struct symbolizer *symbolizer)
{
	return finder_origin(symbolizer->pool->finder)->attachments;
}

/* `name` itself, or its readable form in `space`. */
const char *name_as_shown(const struct symbolizer *symbolizer, const char *name,
			  struct buffer *space);
bool wants_demangling(const struct symbolizer *symbolizer, const char *name);

/* The symbols of a table that have been hit. A zeroed one has no table. */
struct shown_symbols {
	const struct symbol_table *table;
	_Atomic(const struct symbol *) *by_entry;
	/* Optional: corrects an entry that was hit by what is too costly to read for all. */
	void (*refine)(struct symbolizer *symbolizer, u32 entry, struct bytes *name, u64 *end);
};

void shown_symbols_init(struct shown_symbols *shown, const struct symbol_table *table);
void shown_symbols_free(struct shown_symbols *shown);
/* The symbol at `address` in the table; `offset` is that address as symbolizer_symbol() got it. */
const struct symbol *shown_symbol_at(struct symbolizer *symbolizer, struct shown_symbols *shown,
				     u64 address, u64 offset);
