/* From a walked frame to its site. Each code object of a process is read once. */
#pragma once

#include "base/map.h"
#include "runtimes/cpython/layout.h"
#include "runtimes/cpython/walk.h"
#include "runtimes/stack_source.h"

#define PYTHON_RUNTIME "[python]"

/* The caller fills in the first three. */
struct frame_names {
	const struct runtime_process *process;
	const struct python_layout *layout;
	struct interpreter_code interpreter;

	struct map codes; /* by address and fingerprint */
	struct map sites; /* by those and the position */
	size_t size;
};

/* 0 for a frame that is not to be shown. One whose code is gone gets a site without a name. */
u64 frame_names_site(struct frame_names *names, const struct walked_frame *frame);
/* A site that is no function, but says `text`. */
u64 frame_names_remark(const struct frame_names *names, const char *text);
/* Lets go of all that was read. */
void frame_names_forget(struct frame_names *names);
