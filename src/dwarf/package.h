/* The index of a .dwp file, which holds the sections of many .dwo files end to end. */
#pragma once

#include "base/vec.h"
#include "dwarf/sections.h"

struct package_unit {
	u64 dwo_id;
	u32 row;
};

/* Zeroed when it is empty or malformed. */
struct package_index {
	u16 version;
	u32 column_count, row_count;
	const u8 *columns, *offsets, *sizes;
	VEC(struct package_unit) units; /* by id */
};

void package_index_read(struct package_index *index, struct sections *package);

/* Narrows a fresh view of the package to one unit's parts. False if it has no such unit. */
bool package_index_select(const struct package_index *index, u64 dwo_id, struct sections *view);
