/*
 * Symbols in about a tenth of the memory that a symbol table and its text take. Each is stored as
 * its distance from the one before, and as what its name does not share with the two before.
 */
#pragma once

#include "base/buffer.h"

/* The kernel's KSYM_NAME_LEN. Longer names are cut. */
#define LONGEST_PACKED_NAME 512

struct packed_name {
	size_t size;
	u8 text[LONGEST_PACKED_NAME];
};

/* A run of symbols that can be unpacked without those before it. */
struct packed_block {
	u64 start;
	size_t offset;
};

/* Zeroed when empty. */
struct packed_symbols {
	struct buffer bytes;
	VEC(struct packed_block) blocks;
	struct symbol_packer *packer; /* until it is finished */
};

/* Each ends where the next starts; one that does not lie higher is ignored. No name is a gap. */
void packed_symbols_add(struct packed_symbols *symbols, u64 start, struct bytes name);
void packed_symbols_finish(struct packed_symbols *symbols);
void packed_symbols_free(struct packed_symbols *symbols);

struct packed_symbol {
	u64 start, end;
	size_t block, place_in_block;
};

/* False in a gap, and from the start of the last symbol on. */
bool packed_symbols_find(const struct packed_symbols *symbols, u64 address,
			 struct packed_symbol *found);
void packed_symbols_name(const struct packed_symbols *symbols, const struct packed_symbol *symbol,
			 struct packed_name *name);
