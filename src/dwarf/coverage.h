/* Which unit describes an address. */
#pragma once

#include "dwarf/range_map.h"
#include "dwarf/unit.h"

/* Zeroed when empty. */
struct coverage {
	VEC(u64) unit_offsets;
	struct range_map by_address; /* into `unit_offsets` */
};

/* From .debug_aranges alone. Call it first: it tells `file` where units start. */
void coverage_read_listed(struct coverage *coverage, struct dwarf_file *file);
/* From the units that .debug_aranges leaves out, which takes a look at every unit's header. */
void coverage_read_unlisted(struct coverage *coverage, struct dwarf_file *file,
			    const struct coverage *listed);
void coverage_free(struct coverage *coverage);
