/* How to get from the frame at one address to its caller. */
#pragma once

#include "unwind/request.h"
#include "unwind/tables.h"

enum step_method {
	STEP_NONE, /* the stack ends here */
	STEP_REGISTER_RULES,
	STEP_SIGNAL_CONTEXT,
	STEP_FRAME_RECORD,
	STEP_BACK_CHAIN
};

enum fast_base {
	FAST_NONE,
	FAST_FROM_STACK_POINTER,
	FAST_FROM_FRAME_POINTER
};

#define ANY_CALL (CALL_DIRECT | CALL_INDIRECT)
#define FAST_DISTANCE_BITS 30

/* Nearly every frame: three values at fixed distances. It forgets all other registers. */
struct fast_rule {
	u32 distance : FAST_DISTANCE_BITS; /* from the base to the caller's stack pointer */
	u32 base : 2;
	/* From the caller's stack pointer. They are equal if the frame pointer is left alone. */
	s16 return_offset, frame_pointer_offset;
};

/* Equal rules are equal bytes up to frame_rule_size(). */
struct frame_rule {
	struct fast_rule fast;
	u8 method;
	u8 end;    /* the reason, for STEP_NONE */
	u8 popped; /* for STEP_SIGNAL_CONTEXT: by the trampoline so far */
	u8 signal_layout, signal_layout_before; /* of the trampolines that start at and before it */
	u8 return_register;
	u8 calls; /* the kinds of call that can have led here; all if the code cannot be seen */
	bool is_signal_frame;
	bool is_generated;
	bool is_entry;   /* a root by lying at its file's entry point */
	bool is_deduced; /* not from a table: the caller counts only if it has just made a call */
	bool may_follow_clone;
	bool has_frame_record; /* the frame pointer leads to this frame's return address */
	bool may_lack_record;  /* for STEP_FRAME_RECORD: the stack has to bear the record out */
	bool switches_stack;   /* unknown to its CFI, which would find old return addresses */
	bool lost_return;      /* its own call may have overwritten the link register, unsaved */
	/* These three serve the search for a lost frame register, on targets that can lose it. */
	u8 frame_size;
	s32 callee_distance;
	u32 offset_in_function;
	u64 described;
	struct register_rule cfa;
	struct register_rule saved[]; /* one for each bit of `described` */
};

union frame_rule_room {
	struct frame_rule rule;
	u8 bytes[sizeof(struct frame_rule) + MAX_REGISTERS * sizeof(struct register_rule)];
};

static inline size_t frame_rule_size(const struct frame_rule *rule)
{
	return sizeof(*rule) +
	       (size_t)__builtin_popcountll(rule->described) * sizeof(rule->saved[0]);
}

static inline struct register_rule frame_rule_get(const struct frame_rule *rule, u8 index)
{
	if (!(rule->described & BIT(index)))
		return (struct register_rule){ .kind = RULE_SAME };
	return rule->saved[__builtin_popcountll(rule->described & (BIT(index) - 1))];
}

static inline bool frame_rule_is_root(const struct frame_rule *rule)
{
	return rule->method == STEP_NONE && rule->end == STACK_ROOT_REACHED;
}

/*
 * By the instruction before the return address. Compiled code calls generated code indirectly, but
 * a runtime's own routines, which have no tables, may call one that jumps there.
 */
static inline bool frame_rule_can_call(const struct frame_rule *caller,
				       const struct frame_rule *callee)
{
	bool has_tables = caller->method != STEP_FRAME_RECORD && !caller->is_deduced;

	if (callee->is_generated && (has_tables || !caller->has_frame_record))
		return caller->calls & CALL_INDIRECT;
	return caller->calls || (frame_rule_is_root(caller) && !caller->is_entry);
}

/* Whether it saves the frame pointer and the return address side by side, as in a record. */
bool frame_rule_saves_record(const struct unwind_abi *abi, const struct frame_rule *rule);

void frame_rule_compile(const struct code_site *site, union frame_rule_room *room);
