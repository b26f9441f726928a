/* Where a variable is, over the addresses of its function. */
#pragma once

#include "dwarf/entry.h"

/* The range can be empty: the compiler then describes a moment between two instructions. */
struct location {
	u64 start, end;
	struct bytes expression;
};

typedef VEC(struct location) location_list;

/* Of a DW_AT_location or DW_AT_frame_base. A single expression holds everywhere. Caller frees. */
location_list locations_of(struct attribute attribute);
/* No bytes if it is nowhere at `address`. */
struct bytes location_at(struct attribute attribute, u64 address);
