/* The known ways in which CFI is wrong. */
#pragma once

#include "unwind/tables.h"

/* True if the row was replaced by one traced from the code. */
bool repair_row(const struct code_site *site, const struct code_position *at,
		struct function_range function, struct cfi_row *row);
