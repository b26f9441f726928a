/* Debugging information entries, and what their values stand for. */
#pragma once

#include "dwarf/unit.h"

struct die {
	u64 offset;
	u32 slots;
	u16 tag;
	bool has_children;
	struct value values[SLOT_COUNT]; /* only those in `slots` are set */
};

static inline bool die_has(const struct die *die, enum slot slot)
{
	return die->slots & BIT(slot);
}

/* 0 if it is absent. */
static inline u64 die_number(const struct die *die, enum slot slot)
{
	return die_has(die, slot) ? die->values[slot].number : 0;
}

/* Reads the abbreviations and the root entry. False if it is no readable unit of code. */
bool unit_open(struct unit *unit);
/* The open unit that holds `offset`, or NULL. */
const struct unit *dwarf_file_unit_at(struct dwarf_file *file, u64 offset);

/* False, with a complaint, if there is no entry at `offset`. */
bool die_read_at(const struct unit *unit, u64 offset, struct die *die);
/* NULL if it is absent or cannot be read. */
const char *die_string(const struct unit *unit, const struct die *die, enum slot slot);
/* The linkage name, else the plain name, of a function or of what it is an instance of; or NULL. */
const char *die_function_name(const struct unit *unit, u64 offset);

/* For a value that was read from section `source`. NULL if it cannot be had. */
const char *unit_string(const struct unit *unit, enum section_id source, struct value value);
/* Gives the unit that `reference` leads to, or NULL, and the offset in that unit's file. */
const struct unit *unit_follow(const struct unit *unit, struct value reference, u64 *offset);
bool is_address_form(u16 form);
/* These give a tombstone for an address that cannot be had. */
u64 unit_address(const struct unit *unit, struct value value);
u64 unit_indexed_address(const struct unit *unit, u64 index);
/* Entry `index` of a table of offsets at `base`. */
bool unit_indexed_offset(const struct unit *unit, enum section_id id, u64 base, u64 index,
			 u64 *offset);

/* Goes through an entry and all that lie below it, parents first. */
struct die_walk {
	struct section_reader reader;
	const struct unit *unit;
	size_t depth;      /* of the entry last given; the first has 0 */
	size_t next_depth; /* of the entry at the cursor */
	bool has_begun;
};

struct die_walk die_walk_begin(const struct unit *unit, u64 offset);
bool die_walk_next(struct die_walk *walk, struct die *die);
/* Passes over the children of the entry last given, if it says where they end. */
bool die_walk_skip_children(struct die_walk *walk, const struct die *die);
void die_walk_end(struct die_walk *walk);
