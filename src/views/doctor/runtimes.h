/* The language runtimes that generate code, and what each needs to be profiled. */
#pragma once

#include "profile/sample.h"

struct runtime_advice {
	const char *program, *library; /* how its files' names start */
	const char *symbol;            /* how the names of its own kind of frames start, or NULL */
	const char *for_names;         /* what makes it write a map of its code */
	const char *for_stacks;        /* what gets stacks through that code */
	bool keeps_frame_pointers;     /* always, so that -g is all it takes */
	const char *pointer_flag; /* without which its code lets stacks skip callers; or NULL */
};

/* Where none of the following finds one. */
extern const struct runtime_advice unknown_runtime;

/* The runtime whose own file or function this is, or NULL. */
const struct runtime_advice *runtime_at(const struct location *location);
/* The runtime whose file is mapped, or NULL. */
const struct runtime_advice *runtime_in(const struct address_space *space);
/* Of two that were found, the one that more likely generated the code. Either may be NULL. */
const struct runtime_advice *runtime_likelier(const struct runtime_advice *one,
					      const struct runtime_advice *other);
