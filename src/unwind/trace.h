/*
 * Rules from machine code, for where tables have none or are wrong. The code is followed from an
 * address to a return, or to a call that EXIDX describes, with registers and stack slots held as
 * symbols. What the return would restore is the caller's frame. On targets that ask for it, a
 * function that never returns is followed from its prologue to the address instead.
 */
#pragma once

#include "unwind/tables.h"

enum trace_result {
	TRACE_FOUND,
	TRACE_ENDLESS, /* every path loops, and none touches the stack pointer */
	TRACE_LOST
};

enum trace_result trace_function(struct unwind_tables *tables, const struct arch *arch,
				 const struct code_position *start, bool is_return,
				 struct cfi_row *row);
/* False only if all the code in the range is understood, and none of it builds a frame. */
bool trace_sees_stack_move(struct unwind_tables *tables, const struct arch *arch, bool thumb,
			   struct function_range range);
/* The address of a call that the range makes before it has copied its link register; or 0. */
u64 trace_unprepared_call(struct unwind_tables *tables, const struct arch *arch, bool thumb,
			  struct function_range range);
/* Only succeeds a few instructions before a return, with no branch or call in between. */
bool trace_epilogue(struct unwind_tables *tables, const struct arch *arch,
		    const struct code_position *start, struct cfi_row *row);
