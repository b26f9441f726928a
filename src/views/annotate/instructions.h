/* A function's instructions with their samples, targets and source lines. */
#pragma once

#include "base/sort.h"
#include "disasm/branches.h"
#include "finder/source_files.h"
#include "views/annotate/hot_functions.h"

#define NO_INSTRUCTION UINT32_MAX

/* Where a branch goes, or what an instruction reads. All of its text is untrusted. */
struct instruction_target {
	bool has_address;
	u64 address;
	const char *name;            /* of the function or object there; NULL if unknown */
	u64 distance;                /* from the start of that */
	u32 instruction;             /* its index, if it is in this function; else NO_INSTRUCTION */
	const struct symbol *symbol; /* if it is in this DSO, so that it can be annotated */
};

struct annotated_instruction {
	u64 address; /* as objdump shows it; in generated code, at run time */
	struct bytes bytes;
	const char *mnemonic, *operands;
	bool is_data;

	enum branch_kind branch;
	bool is_direct; /* a branch whose last operand is `target`, which `operands` leaves out */
	struct instruction_target target;
	u32 jump_count; /* how many jumps in this function come here */

	/* Its own line, then each inlined call's. Neighbours share an equal chain. */
	const struct source_frame *frames;
	u32 frame_count;
	const struct source_file *source; /* of the first frame; NULL if not sought or unknown */

	const struct weight *weights; /* by event; they add up to the function's */
};

struct annotation {
	const struct dso *dso;
	const struct symbol *symbol;
	const struct arch *arch;
	VEC(struct annotated_instruction) instructions; /* at least one; no gaps between them */
	struct weight *weights;                         /* by event */
	struct arena arena;
};

/* The index of the instruction that covers an address, or NO_INSTRUCTION. */
static inline u32 annotation_find(const struct annotation *annotation, u64 address)
{
	size_t count = vec_count_keys_up_to(&annotation->instructions, address);

	if (!count)
		return NO_INSTRUCTION;

	const struct annotated_instruction *last = &annotation->instructions.items[count - 1];

	return address - last->address < last->bytes.size ? (u32)count - 1 : NO_INSTRUCTION;
}
