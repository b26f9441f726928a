/* From registers and a copy of the stack to the addresses of the callers. */
#pragma once

#include "arch/arch.h"
#include "finder/finder.h"

/* Why a stack ends where it does. */
enum stack_end {
	STACK_NOT_UNWOUND, /* the sample has no user registers */
	STACK_ROOT_REACHED,
	STACK_COPY_EXHAUSTED,
	STACK_NO_RULE,
	STACK_FILE_MISSING,
	STACK_NO_PROGRESS,
	STACK_BAD_ADDRESS, /* a return address lies in no executable mapping */
	STACK_DEPTH_LIMIT,
	STACK_END_COUNT
};

const char *stack_end_name(enum stack_end end);

/* The unwind rules of one object. Shared between threads; sections are read on first use. */
struct unwind_tables;

struct unwind_tables *unwind_tables_new(const struct binary *binary, struct warnings *warnings);
void unwind_tables_free(struct unwind_tables *tables);

/* An executable mapping, as the unwinder needs to know it. */
struct code_range {
	u64 start, end;
	u64 file_offset;  /* of `start` */
	const char *name; /* as recorded: "[sigpage]" and "[vdso]" hold signal trampolines */
	struct unwind_tables *tables; /* NULL for anonymous and generated code */
};

struct unwind_request {
	const struct arch *arch; /* the kernel's */
	bool big_endian;
	bool task_is_32_bit;
	u64 register_mask;   /* by perf's register index */
	const u8 *registers; /* a u64 in the recording's byte order for each bit of the mask */
	struct bytes stack;  /* the valid bytes, from the stack pointer up */

	/* Equal values promise equal answers from `find_code`, so that they can be cached. */
	u64 address_space_version;
	bool (*find_code)(void *context, u64 address, struct code_range *range);
	void *context;
};

struct unwound_frame {
	u64 address;    /* without the Thumb bit or a pointer signature */
	bool is_return; /* false for the leaf, a signal trampoline and the frame it interrupted */
};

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
