/* What the descriptors of MIPS and its two decoders share. */
#pragma once

#include "arch/instruction.h"

/* perf puts the program counter in the place of $0, which reads as zero and takes no value. */
enum {
	MIPS_ZERO,
	MIPS_PC = MIPS_ZERO,
	MIPS_V0 = 2,
	MIPS_A0 = 4,
	MIPS_A1,
	MIPS_A3 = 7,
	MIPS_T7 = 15,
	MIPS_S0,
	MIPS_S1,
	MIPS_S2,
	MIPS_T8 = 24,
	MIPS_T9,
	MIPS_K0,
	MIPS_K1,
	MIPS_GP,
	MIPS_SP,
	MIPS_FP,
	MIPS_RA,
	MIPS_REGISTER_COUNT
};

/* Each ABI numbers its system calls from a base of its own. */
enum {
	MIPS_O32 = 4000,
	MIPS_N64 = 5000,
	MIPS_N32 = 6000
};

#define MIPS_SYSCALL 0x0000000c
#define MIPS_LOAD_V0(number) (0x24020000 | (number))

/* A jump and its delay slot are one instruction to these, as they are to an interrupt. */
void decode_mips32(const struct code_position *at, struct instruction *instruction);
void decode_mips64(const struct code_position *at, struct instruction *instruction);
void decode_mips16(const struct code_position *at, struct instruction *instruction);

unsigned mips_calls_before(const u8 *window, bool is_mips16, bool big_endian);
unsigned mips16_calls_before(const u8 *window, bool big_endian);
bool mips_ends_thread(const struct code_position *at);

/* index = base + offset, where either register may be $0. */
static inline void mips_set(struct instruction *instruction, unsigned index, unsigned base,
			    s32 offset)
{
	if (index != MIPS_ZERO)
		add_effect(instruction, base == MIPS_ZERO ? EFFECT_CONSTANT : EFFECT_SET, index,
			   base, offset);
}
