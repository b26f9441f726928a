/* The name of code that several functions share, since a linker or a compiler folded them. */
#pragma once

#include "symbols/kind.h"
#include "symbols/symbolizer.h"

/*
 * `best`, unless the aliases of `entry` are different functions. Then it is the one that the DWARF
 * describes there, so that the name, the lines and the inlined calls are of one function.
 */
struct bytes folded_function_name(struct symbolizer *symbolizer, const struct symbol_table *table,
				  u32 entry, struct bytes best);
