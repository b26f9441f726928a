/* What the unwinder is given for one stack, and why that stack may end. */
#pragma once

#include "arch/arch.h"
#include "perfdata/chain_tail.h"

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
	STACK_SKID,           /* see skid.h */
	STACK_RUNTIME_FAILED, /* a stack source's walk failed its checks */
	STACK_END_COUNT
};

/* The .eh_frame that a JIT compiler gave for one function. It is empty if there is none. */
struct generated_rules {
	struct bytes eh_frame;
	u64 address; /* that it counts as having, among the offsets of the code */
	bool big_endian;
};

/* An executable mapping, as the unwinder needs to know it. */
struct code_range {
	u64 start, end;
	u64 file_offset;  /* of `start` */
	const char *name; /* as recorded: "[sigpage]" and "[vdso]" hold signal trampolines */
	struct unwind_tables *tables; /* NULL for anonymous and generated code */
	struct generated_rules generated;
};

/* A frame in generated code, for the runtime that may have made it. One step can leave several. */
struct runtime_frame {
	/* Its registers and the stack copy. A step leaves the caller's registers here. */
	struct frame_state *state;
	bool is_return; /* false for the leaf, and for a frame that a signal interrupted */
	const struct unwind_request *request;
	u64 address_mask; /* takes the signature off a return address */

	/* The answer. */
	const u64 *sites; /* if there are any, they are shown in place of the frame's address */
	size_t site_count;
	enum stack_end end; /* for RUNTIME_ENDED; STACK_RUNTIME_FAILED at first */
};

enum runtime_step {
	RUNTIME_PASSED,  /* it has left the registers to the unwinder's own means */
	RUNTIME_STEPPED, /* up the stack. Registers that it does not know are no longer `known` */
	RUNTIME_ENDED
};

struct unwind_request {
	const struct arch *arch; /* the kernel's */
	bool big_endian;
	bool task_is_32_bit;
	u64 register_mask;   /* by perf's register index */
	const u8 *registers; /* a u64 in the recording's byte order for each bit of the mask */
	struct bytes stack;  /* the valid bytes, from the stack pointer up */
	struct chain_tail chain_tail;

	/* Equal values promise equal answers from `find_code`, so that they can be cached. */
	u64 address_space_version;
	bool (*find_code)(void *context, u64 address, struct code_range *range);
	void *context;
	/* If set, it is asked before the tables of the code at `address` are read. */
	bool (*may_read_tables)(void *context, u64 address);
	/* If set and true, a later reader may have rules for the generated code. */
	bool (*awaits_generated_rules)(void *context);
	/* If set, it is asked first about each frame in generated code. */
	enum runtime_step (*step_runtime)(void *runtime, struct runtime_frame *frame);
	void *runtime;
	u64 time;            /* for that: the sample's, as monotonic_now() told it; 0 if unknown */
	u64 *stack_pointers; /* if set, it gets that of each frame, at some cost in speed */
};

struct unwound_frame {
	u64 address;     /* without the Thumb bit or a pointer signature */
	bool is_return;  /* false for the leaf, a signal trampoline and the frame it interrupted */
	bool is_chained; /* found by pointer_chain_follow(), as are all frames after it */
	u32 return_slot; /* where in the copy a fast rule found its caller; else 0 */
};
