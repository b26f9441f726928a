/* The known ways in which CFI is wrong. */
#pragma once

#include "arch/instruction.h"
#include "unwind/rule.h"

/* True if the row was replaced by one traced from the code. `is_blank` is fde_is_blank(). */
bool repair_row(const struct code_site *site, const struct code_position *at, bool is_blank,
		struct cfi_row *row);
