/*
 * Abbreviations, compiled into steps. Attributes of a fixed size that nobody wants take no step,
 * so most entries are passed over with one addition.
 */
#pragma once

#include "base/map.h"
#include "base/vec.h"
#include "dwarf/form.h"

/* The attributes that are kept. Only units and functions have more than SLOT_SIBLING. */
enum slot {
	SLOT_UNWANTED,
	SLOT_SIBLING,
	SLOT_NAME,
	SLOT_LINKAGE_NAME,
	SLOT_ABSTRACT_ORIGIN,
	SLOT_SPECIFICATION,
	SLOT_LOW_PC,
	SLOT_HIGH_PC,
	SLOT_RANGES,
	SLOT_DECL_FILE,
	SLOT_DECL_LINE,
	SLOT_CALL_FILE,
	SLOT_CALL_LINE,
	SLOT_STMT_LIST,
	SLOT_COMP_DIR,
	SLOT_STR_OFFSETS_BASE,
	SLOT_ADDR_BASE,
	SLOT_RNGLISTS_BASE,
	SLOT_RANGES_BASE,
	SLOT_DWO_NAME,
	SLOT_DWO_ID,
	SLOT_COUNT
};

/* Pass over `skip` bytes, then read one value. */
struct step {
	u32 skip;
	u32 implicit_value;
	u16 form;
	u8 slot;
	u8 size; /* 1, 2, 4 or 8 for a plain integer, else 0 */
};

struct abbreviation {
	u64 code;
	u32 first_step, step_count;
	u32 final_skip;
	u32 attributes_offset; /* of its list in the section, for entry.h */
	u32 slots;             /* a bit for each that it fills */
	u16 tag;
	bool has_children;
};

struct abbreviation_table {
	struct once compiled;
	VEC(struct abbreviation) by_code;
	VEC(struct step) steps;
};

/* Units often share a table. Zeroed when empty. Thread-safe. */
struct abbreviation_cache {
	pthread_mutex_t lock;
	struct map tables;
};

/* Never NULL: a malformed table has the abbreviations before the fault. */
const struct abbreviation_table *abbreviation_cache_get(struct abbreviation_cache *cache,
							struct sections *sections, u64 offset,
							struct encoding encoding);
void abbreviation_cache_free(struct abbreviation_cache *cache);

const struct abbreviation *abbreviation_search(const struct abbreviation_table *table, u64 code);

/* NULL if there is none. Compilers number them from 1 without gaps. */
static inline const struct abbreviation *abbreviation_find(const struct abbreviation_table *table,
							   u64 code)
{
	if (likely(code - 1 < table->by_code.count && table->by_code.items[code - 1].code == code))
		return &table->by_code.items[code - 1];
	return abbreviation_search(table, code);
}
