/* What 32-bit ARM, its two decoders and its unwind tables share. */
#pragma once

#include "arch/abi.h"

enum arm_register {
	ARM_R7 = 7,
	ARM_IP = 12,
	ARM_SP,
	ARM_LR,
	ARM_PC,
	ARM_REGISTER_COUNT
};

bool arm_looks_like_thumb(const struct code_position *at);
void arm_mark_literal_pools(const struct code_position *function, bool big_endian_data,
			    bool *is_data);

static inline u32 rotate_right(u32 value, unsigned count)
{
	return value >> count | value << (-count & 31);
}
