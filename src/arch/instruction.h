/*
 * Machine instructions, reduced to what they do to the stack, to saved registers and to the flow of
 * control. Other writes to registers are left out: a function restores what it must not change.
 */
#pragma once

#include "arch/abi.h"
#include "arch/arch.h"

/* A board of another kind reads and names recordings from MIPS, but has no room to unwind them. */
#if !defined(AFAR_BOARD) || defined(__mips__)
#define WITH_DELAY_SLOTS 1
#else
#define WITH_DELAY_SLOTS 0
#endif

struct code_position {
	struct bytes code; /* from `address` on */
	size_t behind;     /* how many bytes before `code` can be read */
	u64 address;
	bool thumb, big_endian;
	u32 elf_flags;
};

enum flow {
	FLOW_NEXT,
	FLOW_JUMP,   /* to `target` */
	FLOW_CALL,   /* on x86, to `target` unless that is 0 */
	FLOW_RETURN, /* to the address in the register `through` */
	FLOW_TAIL_CALL,
	FLOW_COMPUTED_JUMP, /* a switch or a tail call; on x86 and arm64, via `through` */
	FLOW_UNKNOWN        /* a trap, or an instruction that is not understood */
};

enum effect_kind {
	EFFECT_SET,   /* index = base + offset */
	EFFECT_LOAD,  /* index = the word at base + offset */
	EFFECT_STORE, /* the word at base + offset = index */
	EFFECT_CLOBBER,
	EFFECT_CONSTANT, /* index = offset */
	EFFECT_ADD       /* index = base + offset * other, where the offset is 1 or -1 */
};

struct effect {
	u8 kind, index, base, other;
	s32 offset;
};

/* All of ARM's registers at once, and the base. */
#define MAX_EFFECTS 17

struct instruction {
	u8 size, flow, through;
	bool is_conditional;
	bool has_sure_effects; /* only the jump depends on the condition */
	u8 delay_slot_size;    /* of the instruction after a jump, which counts as a part of it */
	u8 conditional_followers; /* Thumb's IT */
	u8 effect_count;
	u64 target;
	u64 literal; /* the address of data among the code that it reads, or 0 */
	struct effect effects[MAX_EFFECTS]; /* in order */
};

/* Each fills in an instruction that starts zeroed, and sets FLOW_UNKNOWN where the code ends. */
void decode_x86_64(const struct code_position *at, struct instruction *instruction);
void decode_i386(const struct code_position *at, struct instruction *instruction);
void decode_arm(const struct code_position *at, struct instruction *instruction);

/* For any target, and at least one byte of code. Only some say more than the size. */
struct instruction measure_instruction(const struct arch *arch, const struct code_position *at);

static inline u32 bit_field(u32 word, unsigned lowest, unsigned count)
{
	return word >> lowest & ((1U << count) - 1);
}

static inline s32 signed_field(u32 word, unsigned lowest, unsigned count)
{
	return (s32)(word << (32 - lowest - count)) >> (32 - count);
}

static inline void add_effect(struct instruction *instruction, enum effect_kind kind,
			      unsigned index, unsigned base, s32 offset)
{
	instruction->effects[instruction->effect_count++] =
		(struct effect){ (u8)kind, (u8)index, (u8)base, .offset = offset };
}

static inline void add_clobber(struct instruction *instruction, unsigned index)
{
	add_effect(instruction, EFFECT_CLOBBER, index, index, 0);
}

static inline void set_jump(struct instruction *instruction, u64 from, s32 distance,
			    bool conditional)
{
	instruction->flow = FLOW_JUMP;
	instruction->target = from + (u64)distance;
	instruction->is_conditional |= conditional;
}

static inline void set_return(struct instruction *instruction, unsigned through)
{
	instruction->flow = FLOW_RETURN;
	instruction->through = (u8)through;
}
