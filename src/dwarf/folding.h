/*
 * A linker that folds functions with equal code may leave the entries and lines of each at the one
 * address. The line table shows the first; this tells which function those lines are of.
 */
#pragma once

#include "dwarf/line_table.h"
#include "dwarf/scope.h"

/* How badly the lines in `code` fit the declarations of the body and the calls inlined in it. */
u64 lines_misfit(const struct line_table *lines, struct range code, const struct unit *unit,
		 const struct function_body *body);
