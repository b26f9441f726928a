/*
 * Rules for targets whose calls push, from the depth of the stack at every instruction of a
 * function. This serves where a trace finds no return: past a switch, in very large functions, and
 * in code that leaves by a computed jump, as V8's builtins do.
 */
#pragma once

#include "unwind/tables.h"

bool frame_flow_row(struct unwind_tables *tables, const struct arch *arch,
		    const struct function_bounds *function, u64 address, bool is_return,
		    struct cfi_row *row);
