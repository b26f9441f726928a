/* How a call chain that the recorder has unwound stores the reason for its end. */
#pragma once

#include "perfdata/rewrite.h"
#include "unwind/unwinder.h"

static inline enum stack_end stack_end_of_chain(enum chain_end end)
{
	static const enum stack_end ends[CHAIN_END_LAST + 1] = {
		[CHAIN_END_ROOT] = STACK_ROOT_REACHED,
		[CHAIN_END_COPY_EXHAUSTED] = STACK_COPY_EXHAUSTED,
		[CHAIN_END_DEPTH_LIMIT] = STACK_DEPTH_LIMIT,
		[CHAIN_END_NO_RULE] = STACK_NO_RULE,
		[CHAIN_END_FILE_MISSING] = STACK_FILE_MISSING,
		[CHAIN_END_NO_PROGRESS] = STACK_NO_PROGRESS,
		[CHAIN_END_BAD_ADDRESS] = STACK_BAD_ADDRESS,
		[CHAIN_END_SKID] = STACK_SKID,
		[CHAIN_END_RUNTIME_FAILED] = STACK_RUNTIME_FAILED,
	};

	return ends[end];
}

static inline enum chain_end chain_end_of_stack(enum stack_end end)
{
	enum chain_end stored = CHAIN_END_LAST;

	while (stored != CHAIN_END_ROOT && stack_end_of_chain(stored) != end)
		stored--;
	return stored;
}
