/* Puts a walk's frames among the native ones, each after the run of the interpreter that it is in.
 */
#pragma once

#include "runtimes/cpython/frame_names.h"

/* `walk` is NULL if it was lost. See `splice` in stack_source.h. */
void python_splice(struct frame_names *names, const struct python_build *build,
		   const struct walk *walk, struct native_stack *stack);
