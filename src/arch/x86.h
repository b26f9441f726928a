/* What x86-64, i386 and their decoder share. */
#pragma once

#include "arch/abi.h"

enum x86_register {
	X86_AX,
	X86_BX,
	X86_CX,
	X86_DX,
	X86_SI,
	X86_DI,
	X86_BP,
	X86_SP,
	X86_IP,
	X86_R8 = 16
};

/* The length of a ModRM byte with the SIB byte and displacement that it calls for. */
static inline unsigned x86_operand_size(u8 modrm, u8 sib)
{
	unsigned mode = modrm >> 6, has_sib = (modrm & 7) == 4;

	if (mode == 3)
		return 1;
	if (mode == 2 || (mode == 0 && ((has_sib ? sib : modrm) & 7) == 5))
		return 1 + has_sib + 4;
	return 1 + has_sib + mode;
}
