/* Reads a code object from a process, and makes sure that it is the one which a walk saw. */
#pragma once

#include "runtimes/cpython/layout.h"
#include "runtimes/cpython/walk.h"
#include "runtimes/process_memory.h"

/* Zeroed when empty. */
struct code_object {
	struct buffer function, file; /* in UTF-8 */
	struct buffer line_table;
	s32 first_line;
	bool is_shim; /* the interpreter's own, which tracebacks leave out too */
};

/* False if it has been freed and overwritten, or is no code object. */
bool code_object_read(const struct runtime_process *process, const struct python_layout *layout,
		      const struct walked_frame *frame, struct code_object *code);
void code_object_free(struct code_object *code);
