/* What the unwind rules at one address tell of the stacks that pass through it. */
#pragma once

#include "unwind/unwinder.h"

/* What leads from a frame to its caller. */
enum frame_source {
	SOURCE_TABLES,
	SOURCE_CODE, /* a trace of the machine code */
	SOURCE_POINTERS,
	SOURCE_COUNT
};

/* All false where the code has no rule. */
struct frame_shape {
	bool is_unseen;          /* the file with the rules is missing */
	bool is_outside_chain;   /* so a walk along frame pointers from here leaves out a frame */
	bool return_in_register; /* it has not saved its return address */
	bool lost_return;        /* and a call of its own has overwritten that */
	bool switches_stack;     /* its callers may be on another stack */
	enum frame_source source;
};

/* `tables` may be NULL. */
struct frame_shape frame_shape_at(struct unwind_tables *tables, const char *mapping_name,
				  u64 file_offset, bool is_return);
