/* Machine code as text, by Capstone or else by objdump. Thread-safe. */
#pragma once

#include "disasm/code_regions.h"

struct disassembler_options {
	const char *style;   /* objdump's -M, or NULL */
	const char *objdump; /* use this program and nothing else; or NULL */
};

/* An instruction, or a word of data. Numbers that are addresses are written as C writes them. */
struct decoded {
	u64 address;
	u32 size;
	bool is_data; /* or an instruction that no disassembler here knows */
	bool has_reference;
	u64 reference;        /* the address that it loads or computes */
	const char *mnemonic; /* with any prefixes */
	const char *operands;
};

struct disassembly {
	VEC(struct decoded) lines; /* they cover the code without a gap */
	struct arena *arena;       /* the caller's, for their text */
};

/* Zeroed but for `options` and `warnings` when fresh, and needs no freeing. */
struct disassembler {
	struct disassembler_options options;
	struct warnings *warnings;
	pthread_mutex_t capstone_lock; /* it fills in tables of its own on first use */
};

struct error *disassemble(struct disassembler *disassembler, const struct object_code *code,
			  const region_list *regions, struct disassembly *result);

/*
 * The two ways to do that. Each adds the instructions alone, in rising order. Capstone leaves out
 * those that it does not know, and then clears `is_complete`.
 */
struct error *disassemble_with_capstone(const struct object_code *code, const region_list *regions,
					bool intel_syntax, struct disassembly *result,
					bool *is_complete);
struct error *disassemble_with_objdump(const struct disassembler *disassembler,
				       const struct object_code *code, const region_list *regions,
				       struct disassembly *result);
