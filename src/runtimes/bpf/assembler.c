#include "runtimes/bpf/assembler.h"

void assembler_free(struct assembler *assembler)
{
	vec_free(&assembler->code);
	vec_free(&assembler->places);
}

static void emit(struct assembler *assembler, unsigned code, u8 target, u8 source, s32 offset,
		 s32 number)
{
	vec_push(&assembler->code,
		 (struct bpf_insn){ (u8)code, target & 0xf, source & 0xf, (s16)offset, number });
}

void assembler_finish(struct assembler *assembler)
{
	vec_for_each(each, &assembler->code)
		if (BPF_CLASS(each->code) == BPF_JMP && BPF_OP(each->code) != BPF_CALL &&
		    BPF_OP(each->code) != BPF_EXIT)
			each->off = (s16)(assembler->code.items +
					  assembler->places.items[each->off] - (each + 1));
}

struct bpf_label new_label(struct assembler *assembler)
{
	vec_push(&assembler->places, 0);
	return (struct bpf_label){ (u16)(assembler->places.count - 1) };
}

void place_label(struct assembler *assembler, struct bpf_label label)
{
	assembler->places.items[label.index] = assembler->code.count;
}

void emit_with_number(struct assembler *assembler, u8 operation, u8 target, s32 number)
{
	emit(assembler, BPF_ALU64 | BPF_K | operation, target, 0, 0, number);
}

void emit_with_register(struct assembler *assembler, u8 operation, u8 target, u8 source)
{
	emit(assembler, BPF_ALU64 | BPF_X | operation, target, source, 0, 0);
}

void emit_address(struct assembler *assembler, u8 target, u8 base, s32 offset)
{
	if (target != base)
		emit_with_register(assembler, BPF_MOV, target, base);
	if (offset)
		emit_with_number(assembler, BPF_ADD, target, offset);
}

static void emit_wide(struct assembler *assembler, u8 target, u8 meaning, u64 number)
{
	emit(assembler, BPF_DW, target, meaning, 0, (s32)number);
	emit(assembler, 0, 0, 0, 0, (s32)(number >> 32));
}

void emit_wide_number(struct assembler *assembler, u8 target, u64 number)
{
	emit_wide(assembler, target, 0, number);
}

void emit_map(struct assembler *assembler, u8 target, int map)
{
	emit_wide(assembler, target, BPF_PSEUDO_MAP_FD, (u32)map);
}

static unsigned memory_of_size(size_t size)
{
	return BPF_MEM | (size == 1 ? BPF_B : size == 2 ? BPF_H : size == 4 ? BPF_W : BPF_DW);
}

void emit_load(struct assembler *assembler, u8 target, size_t size, u8 base, s32 offset)
{
	emit(assembler, BPF_LDX | memory_of_size(size), target, base, offset, 0);
}

void emit_store(struct assembler *assembler, u8 base, s32 offset, size_t size, u8 source)
{
	emit(assembler, BPF_STX | memory_of_size(size), base, source, offset, 0);
}

void emit_store_number(struct assembler *assembler, u8 base, s32 offset, size_t size, s32 number)
{
	emit(assembler, BPF_ST | memory_of_size(size), base, 0, offset, number);
}

void emit_branch(struct assembler *assembler, u8 test, u8 left, s32 right, struct bpf_label label)
{
	emit(assembler, BPF_JMP | BPF_K | test, left, 0, label.index, right);
}

void emit_branch_on_registers(struct assembler *assembler, u8 test, u8 left, u8 right,
			      struct bpf_label label)
{
	emit(assembler, BPF_JMP | BPF_X | test, left, right, label.index, 0);
}

void emit_jump(struct assembler *assembler, struct bpf_label label)
{
	emit_branch(assembler, BPF_JA, R0, 0, label);
}

void emit_call(struct assembler *assembler, enum bpf_func_id helper)
{
	emit(assembler, BPF_JMP | BPF_CALL, 0, 0, 0, (s32)helper);
}

void emit_return(struct assembler *assembler, s32 result)
{
	emit_with_number(assembler, BPF_MOV, R0, result);
	emit(assembler, BPF_JMP | BPF_EXIT, 0, 0, 0, 0);
}
