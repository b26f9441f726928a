/* The addresses that an entry covers. */
#pragma once

#include "dwarf/die.h"
#include "dwarf/range_map.h"

static inline bool is_live_code(const struct code_rules *code, u64 address, u8 address_size)
{
	return address >= code->lowest_address && !is_tombstone(address, address_size);
}

/* Leaves out a range that is empty or that the linker dropped. */
void add_code_range(range_list *ranges, const struct code_rules *code, u8 address_size,
		    struct range range);

static inline bool die_has_ranges(const struct die *die)
{
	return die_has(die, SLOT_RANGES) ||
	       (die_has(die, SLOT_LOW_PC) && die_has(die, SLOT_HIGH_PC));
}

/* Adds the entry's ranges, each with `value`. False if it has none. */
bool die_add_ranges(const struct unit *unit, const struct die *die, u32 value, range_list *ranges);
