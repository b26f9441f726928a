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
