/* What the tools and the fuzz target for the unwinder share. */
#pragma once

#include "unwind/unwinder.h"

#define TEST_STACK_FRAMES 128

struct unwound_stack {
	struct unwound_frame frames[TEST_STACK_FRAMES];
	size_t count;
	enum stack_end end;
};

struct elf_file *open_elf_or_exit(const char *path);

/* Aborts unless the fast path and the interpreter give the same frames and the same end. */
void unwind_both_ways(struct unwinder *unwinder, const struct unwind_request *request,
		      struct unwound_stack *stack);

/* Runs unwind_both_ways() on stacks made up of the file's own return addresses. Counts frames. */
size_t unwind_random_stacks(const struct elf_file *elf, unsigned count);
