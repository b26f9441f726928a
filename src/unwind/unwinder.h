/* From registers and a copy of the stack to the addresses of the callers. */
#pragma once

#include "unwind/request.h"

const char *stack_end_name(enum stack_end end);

/* One thread's caches. Tables that it has seen must stay alive while it is in use. */
struct unwinder;

struct unwinder *unwinder_new(void);
void unwinder_free(struct unwinder *unwinder);

/* Fills in at most `limit` frames, the leaf first, and says how many. */
size_t unwinder_run(struct unwinder *unwinder, const struct unwind_request *request,
		    struct unwound_frame *frames, size_t limit, enum stack_end *end);
/* What the rules at one instruction say, for mending a chain that the kernel made. */
struct leaf_state {
	bool is_known;
	bool has_frame;
	bool saved_return; /* so the link register may hold anything by now */
};

/* Uses neither the registers nor the stack of the request. */
struct leaf_state unwinder_leaf_state(struct unwinder *unwinder,
				      const struct unwind_request *request, u64 address);

/* The same answer as unwinder_run() without the fast rules: their oracle in tests. */
size_t unwinder_interpret(struct unwinder *unwinder, const struct unwind_request *request,
			  struct unwound_frame *frames, size_t limit, enum stack_end *end);
