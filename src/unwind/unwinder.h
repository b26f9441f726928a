/* From registers and a copy of the stack to the addresses of the callers. */
#pragma once

#include "unwind/request.h"

const char *stack_end_name(enum stack_end end);

/* One thread's caches. Tables that it has seen must stay alive while it is in use. */
struct unwinder;

struct unwinder *unwinder_new(void);
void unwinder_free(struct unwinder *unwinder);
/* Before many stacks: fetching its caches in one sweep is cheaper than missing them one by one. */
void unwinder_warm_up(const struct unwinder *unwinder);
/* The same for the one rule that a coming stack starts with. */
void unwinder_expect_leaf(struct unwinder *unwinder, u64 address);

/* Fills in at most `limit` frames, the leaf first, and says how many. */
size_t unwinder_run(struct unwinder *unwinder, const struct unwind_request *request,
		    struct unwound_frame *frames, size_t limit, enum stack_end *end);

/* The part of an unfinished stack that other files might take further. */
struct stack_rest {
	size_t frames_before; /* if 0, the rest starts with the sample's own registers */
	size_t start, end;    /* in the copy */
	/* In the request's layout, for the frame at `start`. Those that are unknown are 0. */
	u8 registers[64 * sizeof(u64)];
};

/* Takes what unwinder_run() takes, and fills in the frames before the rest. */
void unwinder_find_rest(struct unwinder *unwinder, const struct unwind_request *request,
			struct unwound_frame *frames, size_t limit, struct stack_rest *rest);
/* As unwinder_run(), for a request with the registers and the bytes of such a rest. */
size_t unwinder_resume(struct unwinder *unwinder, const struct unwind_request *request,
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

/* See skipped_caller.h. Uses neither the registers nor the stack of the request. */
bool unwinder_skipped_caller(struct unwinder *unwinder, const struct unwind_request *request,
			     u64 leaf, u64 return_address, struct unwound_frame *caller);

/* The same answer as unwinder_run() without the fast rules: their oracle in tests. */
size_t unwinder_interpret(struct unwinder *unwinder, const struct unwind_request *request,
			  struct unwound_frame *frames, size_t limit, enum stack_end *end);
