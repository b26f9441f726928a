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

struct code_position;

/* A sample does not hold the processor's mode, so it has to be told from the code. */
bool arm_looks_like_thumb(const struct code_position *at);
