/* Names that keep coming through a pipe while its samples are being named. */
#pragma once

#include "perfdata/attachments.h"
#include "symbols/kind.h"

struct symbol_layer {
	u64 start, end; /* of all its symbols */
	struct symbol_table *table;
	struct shown_symbols shown;
};

/* Zeroed when fresh. */
struct late_symbols {
	pthread_mutex_t lock; /* for the rest */
	struct attachment_walk walk;
	VEC(struct symbol_layer) layers;
	size_t first_valid;
};

/* Takes over a finished table, which overrules those before it. The caller holds the lock. */
void late_symbols_add(struct late_symbols *late, struct symbol_table *table);
/* Lets none of the tables so far name anything more. The caller holds the lock. */
void late_symbols_discard(struct late_symbols *late);
/* The caller holds the lock. */
const struct symbol *late_symbol_at(struct symbolizer *symbolizer, struct late_symbols *late,
				    u64 address);
void late_symbols_free(struct late_symbols *late);
