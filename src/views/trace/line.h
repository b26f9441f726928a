/* What one line will say, in a form that is quick to keep and to copy. */
#pragma once

#include "profile/syscalls/call.h"

enum trace_line_kind {
	LINE_CALL,      /* with its entry and its return */
	LINE_ENTRY,     /* without a return, or with other lines before that */
	LINE_RETURN,    /* whose entry has had its own line */
	LINE_CONTINUED, /* a return whose entry is unknown */
	LINE_INHERITED, /* as SYSCALL_INHERITED */
	LINE_EVENT,
	LINE_FAULT
};

/* It is followed by its call's `texts`, and then by the `tail` that ends its text. */
struct trace_line {
	u64 time, end; /* of its entry and its return. They are equal if it has only one */
	s64 result;
	const struct syscall_type *type; /* NULL for an event or a fault */
	const char *thread_name;
	u32 size; /* with all that follows it; a multiple of 8 */
	u32 thread_index, cpu;
	s32 tid;
	u32 texts_size, tail_size;
	u8 kind;       /* enum trace_line_kind */
	bool is_timed; /* no loss may lie between its entry and its return */
	u64 registers[SYSCALL_ARGUMENTS];
};

/* A line that is only counted ends here. */
#define COUNTED_LINE_SIZE offsetof(struct trace_line, registers)
