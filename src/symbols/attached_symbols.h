/* The symbols of the kernel and its modules that a recording carries. */
#pragma once

#include "finder/finder.h"
#include "symbols/table.h"

/* Fills and finishes `table` for what was mapped as `name` at `start`. False if there are none. */
bool attached_symbols_load(const struct origin *origin, const char *name, u64 start,
			   const struct build_id *build_id, struct symbol_table *table);
