/* What `annotate` knows of a target's assembly. Boards do not link it. */
#pragma once

#include "arch/instruction.h"
#include "base/built_with.h"

enum branch_kind {
	BRANCH_KIND_NONE,
	BRANCH_KIND_JUMP,
	BRANCH_KIND_CALL,
	BRANCH_KIND_RETURN,
};

/* Patterns as for fnmatch() with FNM_EXTMATCH. The first rule that fits counts. */
struct branch_rule {
	const char *mnemonic, *operands; /* NULL for any operands */
	enum branch_kind kind;
	bool is_direct;
};

#if BUILT_WITH(annotate)
#include <capstone/capstone.h>

struct assembly_syntax {
	const struct branch_rule *branches;
	const char *branch_initials; /* which spare the other instructions the patterns */
	struct {
		bool is_supported;
		cs_arch family;
		bool has_word_sizes; /* as its modes */
	} capstone;
	u8 misread_opcode;     /* Capstone takes instructions with this first byte for others */
	bool has_intel_syntax; /* and AT&T's */
	/* The address that one of Capstone's instructions reads, relative to itself. */
	bool (*find_reference)(const cs_insn *instruction, bool thumb, u64 *address);
	/* Sets a flag for each byte of data in a function that has no mapping symbols. */
	void (*mark_data)(const struct code_position *function, bool big_endian_data,
			  bool *is_data);
};

#define IF_ANNOTATING(syntax) (syntax)
#else
#define IF_ANNOTATING(syntax) NULL
#endif
