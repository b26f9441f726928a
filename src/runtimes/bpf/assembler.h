/*
 * Writes BPF programs. A runtime's offsets are known only when it is met, and a board build has
 * neither libbpf nor a compiler for BPF, so the programs are put together at run time.
 */
#pragma once

#include <linux/bpf.h>

#include "base/vec.h"

/* Calls take R1 to R5 and spoil them, and give R0. R6 to R9 are kept. */
enum bpf_register {
	R0,
	R1,
	R2,
	R3,
	R4,
	R5,
	R6,
	R7,
	R8,
	R9,
	STACK
};

struct bpf_label {
	u16 index;
};

/* Zeroed when empty. */
struct assembler {
	VEC(struct bpf_insn) code; /* until it is finished, a jump's offset is its label */
	VEC(size_t) places;        /* by label */
};

void assembler_free(struct assembler *assembler);
/* Points the jumps at their labels. Call it once. */
void assembler_finish(struct assembler *assembler);
struct bpf_label new_label(struct assembler *assembler);
void place_label(struct assembler *assembler, struct bpf_label label);

/* `operation` is such as BPF_MOV or BPF_ADD. All are on 64 bits. */
void emit_with_number(struct assembler *assembler, u8 operation, u8 target, s32 number);
void emit_with_register(struct assembler *assembler, u8 operation, u8 target, u8 source);
/* target = base + offset */
void emit_address(struct assembler *assembler, u8 target, u8 base, s32 offset);
void emit_wide_number(struct assembler *assembler, u8 target, u64 number);
void emit_map(struct assembler *assembler, u8 target, int map);

/* `size` is 1, 2, 4 or 8. */
void emit_load(struct assembler *assembler, u8 target, size_t size, u8 base, s32 offset);
void emit_store(struct assembler *assembler, u8 base, s32 offset, size_t size, u8 source);
void emit_store_number(struct assembler *assembler, u8 base, s32 offset, size_t size, s32 number);

/* `test` is such as BPF_JEQ. */
void emit_branch(struct assembler *assembler, u8 test, u8 left, s32 right, struct bpf_label label);
void emit_branch_on_registers(struct assembler *assembler, u8 test, u8 left, u8 right,
			      struct bpf_label label);
void emit_jump(struct assembler *assembler, struct bpf_label label);
void emit_call(struct assembler *assembler, enum bpf_func_id helper);
void emit_return(struct assembler *assembler, s32 result);
