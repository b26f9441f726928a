/* 64-bit RISC-V. perf puts the program counter in the place of x0. */
#include <elf.h>

#include "arch/abi.h"
#include "base/cursor.h"

enum {
	PC,
	RA,
	SP,
	S0 = 8,
	A0 = 10,
	A1,
	A7 = 17
};

#define SYSTEM_CALL_CLONE 220

static const char *const register_names[] = {
	"pc", "ra", "sp", "gp", "tp",  "t0",  "t1", "t2", "s0", "s1", "a0",
	"a1", "a2", "a3", "a4", "a5",  "a6",  "a7", "s2", "s3", "s4", "s5",
	"s6", "s7", "s8", "s9", "s10", "s11", "t3", "t4", "t5", "t6",
};

static unsigned calls_before(const u8 *window, bool thumb UNUSED, bool big_endian UNUSED)
{
	u32 last = load_u32(window + 4, false);
	bool jal = (last & 0xfff) == 0x0ef, jalr = (last & 0x7fff) == 0x00e7;
	bool after_auipc = (load_u32(window, false) & 0xfff) == 0x097;
	bool compressed_jalr = (last >> 16 & 0xf07f) == 0x9002;

	return (jal || (jalr && after_auipc) ? CALL_DIRECT : 0) |
	       (compressed_jalr || (jalr && !after_auipc) ? CALL_INDIRECT : 0);
}

static bool is_new_thread(const u64 *registers, bool has_cfi UNUSED)
{
	return registers[A0] == 0 && (registers[A7] == SYSTEM_CALL_CLONE3 ||
				      (registers[A7] == SYSTEM_CALL_CLONE && registers[A1]));
}

static const u8 signal_registers[] = {
	PC, RA, SP, 3,  4,  5,  6,  7,  8,  9,  10, 11, 12, 13, 14, 15,
	16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31,
};

static const struct code_pattern signal_trampolines[] = {
	{ CODE("\x93\x08\xb0\x08\x73\0\0\0") }, /* li a7, 139; ecall */
	{ 0 },
};

static const struct code_pattern thread_exits[] = {
	{ CODE("\x93\x08\xd0\x05\x73\0\0\0") }, /* li a7, 93; ecall */
	{ 0 },
};

static const struct unwind_abi abi = {
	.program_counter = PC,
	.stack_pointer = SP,
	.frame_pointer = S0,
	.link_register = RA,
	.dwarf_registers = (const struct register_run[]){ { 1, RA, 31 }, { 64, PC, 1 }, { 0 } },
	.frame_record = &(const struct frame_record){ -16, -8, 0, true },
	.signal_trampolines = signal_trampolines,
	.signal_layouts = (const struct signal_layout[]){ { .registers_offset = 304 }, { 0 } },
	.signal_registers = signal_registers,
	.signal_register_count = ARRAY_SIZE(signal_registers),
	.system_calls = (const struct code_pattern[]){ { CODE("\x73\0\0\0") }, { 0 } },
	.thread_exits = thread_exits,
	.is_new_thread = is_new_thread,
	.calls_before = calls_before,
};

const struct arch arch_riscv64 = {
	.name = "riscv64",
	.elf_machine = EM_RISCV,
	.word_size = 8,
	.register_names = register_names,
	.register_count = ARRAY_SIZE(register_names),
	.unwind_register_mask = BIT(ARRAY_SIZE(register_names)) - 1,
	.abi = &abi,
};
