/* Where a variable is, over the addresses of its function. */
#pragma once

#include "dwarf/entry.h"

/*
 * Several statements can start at one address, and gcc numbers them as views. A variable may change
 * from one to the next, so a range can even be empty.
 */
#define UNKNOWN_VIEW UINT32_MAX

struct variable_location {
	u64 start, end;
	struct bytes expression;
	u64 start_view, end_view;
};

typedef VEC(struct variable_location) location_list;

/* Of a DW_AT_location or DW_AT_frame_base. A single expression holds everywhere. Caller frees. */
location_list locations_of(struct attribute attribute);
/* The one for `view`, else that for any view at `address`, else no bytes. */
struct bytes location_at(struct attribute attribute, u64 address, u32 view);
/* The view at which an instance is entered. */
u32 entry_start_view(const struct entry *instance);
