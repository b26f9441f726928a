/* 64-bit ARM. Instructions are little-endian even where data is not. */
#include <elf.h>

#include "arch/abi.h"
#include "base/cursor.h"

enum {
	X8 = 8,
	FP = 29,
	LR,
	SP,
	PC,
	VECTOR_GRANULE = 46
};

#define SYSTEM_CALL_CLONE 220
#define PUSH_X16_AND_LR 0xa9bf7bf0
#define PLT_HEADER_SIZE 32

static const char *const register_names[] = {
	"x0",  "x1",
	"x2",  "x3",
	"x4",  "x5",
	"x6",  "x7",
	"x8",  "x9",
	"x10", "x11",
	"x12", "x13",
	"x14", "x15",
	"x16", "x17",
	"x18", "x19",
	"x20", "x21",
	"x22", "x23",
	"x24", "x25",
	"x26", "x27",
	"x28", "x29",
	"lr",  "sp",
	"pc",  [VECTOR_GRANULE] = "vg",
};

static unsigned calls_before(const u8 *window, bool thumb UNUSED, bool big_endian UNUSED)
{
	u32 last = load_u32(window + 4, false);

	if ((last & 0xfc000000) == 0x94000000)
		return CALL_DIRECT;
	/* blr, with or without authentication */
	return (last & 0xfefff000) == 0xd63f0000 ? CALL_INDIRECT : 0;
}

/* The header pushes two registers, after a landing pad if branch targets are enforced. */
static struct stub_frame plt_frame(struct bytes plt, size_t offset)
{
	for (size_t at = 0; offset < PLT_HEADER_SIZE && at + 4 <= offset; at += 4) {
		if (load_u32(plt.data + at, false) == PUSH_X16_AND_LR)
			return (struct stub_frame){ .size = 16 };
	}
	return (struct stub_frame){ 0 };
}

static bool is_new_thread(const u64 *registers, bool has_cfi UNUSED)
{
	return registers[0] == 0 && (registers[X8] == SYSTEM_CALL_CLONE3 ||
				     (registers[X8] == SYSTEM_CALL_CLONE && registers[1]));
}

static const u8 signal_registers[] = {
	0,  1,  2,  3,  4,  5,  6,  7,  8,  9,  10, 11, 12, 13, 14, 15, 16,
	17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, FP, LR, SP, PC,
};

static const struct register_run dwarf_registers[] = {
	{ 0, 0, PC + 1 },
	{ 46, VECTOR_GRANULE, 1 },
	{ 0 },
};

static const struct code_pattern signal_trampolines[] = {
	{ CODE("\x68\x11\x80\xd2\x01\0\0\xd4") }, /* mov x8, #139; svc 0 */
	{ 0 },
};

static const struct code_pattern thread_exits[] = {
	{ CODE("\xa8\x0b\x80\xd2\x01\0\0\xd4") }, /* mov x8, #93; svc 0 */
	{ 0 },
};

static const struct unwind_abi abi = {
	.program_counter = PC,
	.stack_pointer = SP,
	.frame_pointer = FP,
	.link_register = LR,
	.dwarf_registers = dwarf_registers,
	.signs_pointers = true,
	.frame_record = &(const struct frame_record){ 0, 8, 16, false },
	.signal_trampolines = signal_trampolines,
	.signal_layouts = (const struct signal_layout[]){ { .registers_offset = 312 }, { 0 } },
	.signal_registers = signal_registers,
	.signal_register_count = ARRAY_SIZE(signal_registers),
	.system_calls = (const struct code_pattern[]){ { CODE("\x01\0\0\xd4") }, { 0 } },
	.thread_exits = thread_exits,
	.is_new_thread = is_new_thread,
	.calls_before = calls_before,
	.plt_frame = plt_frame,
};

const struct arch arch_arm64 = {
	.name = "arm64",
	.elf_machine = EM_AARCH64,
	.word_size = 8,
	.compat = &arch_arm,
	.register_names = register_names,
	.register_count = ARRAY_SIZE(register_names),
	.unwind_register_mask = BIT(PC + 1) - 1,
	.abi = &abi,
};
