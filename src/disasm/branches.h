/* What an instruction does to the flow of control, told from its text. */
#pragma once

#include "disasm/disassembly.h"

enum branch_kind {
	BRANCH_KIND_NONE,
	BRANCH_KIND_JUMP,
	BRANCH_KIND_CALL,
	BRANCH_KIND_RETURN,
};

struct decoded_branch {
	enum branch_kind kind;
	const char *target_operand; /* the last operand, if that is the target's address; or NULL */
	u64 target;
};

struct decoded_branch branch_of(const struct arch *arch, const struct decoded *line);
