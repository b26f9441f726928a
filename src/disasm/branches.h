/* What an instruction does to the flow of control, told from its text. */
#pragma once

#include "arch/assembly.h"
#include "disasm/disassembly.h"

struct decoded_branch {
	enum branch_kind kind;
	const char *target_operand; /* the last operand, if that is the target's address; or NULL */
	u64 target;
};

struct decoded_branch branch_of(const struct arch *arch, const struct decoded *line);
