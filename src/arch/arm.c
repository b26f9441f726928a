/* 32-bit ARM and Thumb. Instructions are little-endian even where data is not. */
#include "arch/arm.h"

#include <elf.h>

#include "arch/instruction.h"
#include "base/cursor.h"

#define SYSTEM_CALL_CLONE 120
#define PUSH_LR 0xe52de004
#define MOV_LR_PC 0xe1a0e00f
#define PLT_HEADER_CODE_SIZE 16

static const char *const register_names[] = {
	"r0", "r1", "r2",  "r3", "r4", "r5", "r6", "r7",
	"r8", "r9", "r10", "fp", "ip", "sp", "lr", "pc",
};

static unsigned calls_before(const u8 *window, bool thumb, bool big_endian UNUSED)
{
	u32 last = load_u32(window + 4, false);

	if (thumb)
		return ((last & 0xc000f800) == 0xc000f000 ? CALL_DIRECT : 0) |
		       ((last >> 16 & 0xff87) == 0x4780 ? CALL_INDIRECT : 0);
	if ((last & 0x0ffffff0) == 0x012fff30 || load_u32(window, false) == MOV_LR_PC)
		return CALL_INDIRECT;
	return (last & 0x0f000000) == 0x0b000000 || last >> 24 == 0xfa ? CALL_DIRECT : 0;
}

/* The header pushes the link register and then uses it as a pointer. */
static struct stub_frame plt_frame(struct bytes plt, size_t offset)
{
	if (offset >= 4 && offset < PLT_HEADER_CODE_SIZE && load_u32(plt.data, false) == PUSH_LR)
		return (struct stub_frame){ .size = 4, .holds_return_address = true };
	return (struct stub_frame){ 0 };
}

static bool is_new_thread(const u64 *registers)
{
	return registers[0] == 0 && (registers[ARM_R7] == SYSTEM_CALL_CLONE3 ||
				     (registers[ARM_R7] == SYSTEM_CALL_CLONE && registers[1]));
}

static const u8 signal_registers[] = { 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15 };

/* "mov r7, #119 or #173; svc 0" in ARM, Thumb and Thumb-2. */
static const struct code_pattern signal_trampolines[] = {
	{ CODE("\x77\x70\xa0\xe3\0\0\0\xef") },
	{ CODE("\xad\x70\xa0\xe3\0\0\0\xef") },
	{ CODE("\x77\x27\0\xdf") },
	{ CODE("\xad\x27\0\xdf") },
	{ CODE("\x4f\xf0\x77\x07\0\xdf") },
	{ CODE("\x4f\xf0\xad\x07\0\xdf") },
	{ 0 },
};

/* Without SA_SIGINFO the frame starts with the context, whose flags the kernel sets to a mark. */
static const struct signal_layout signal_layouts[] = {
	{ .registers_offset = 32, .mark = MARK_CONSTANT, .mark_value = 0x5ac3c35a },
	{ .registers_offset = 160 },
	{ 0 },
};

static const struct code_pattern system_calls[] = {
	{ CODE("\0\0\0\xef") },
	{ CODE("\0\xdf") },
	{ 0 },
};

/* "mov r7, #1; svc 0" */
static const struct code_pattern thread_exits[] = {
	{ CODE("\x01\x70\xa0\xe3\0\0\0\xef") },
	{ CODE("\x01\x27\0\xdf") },
	{ CODE("\x4f\xf0\x01\x07\0\xdf") },
	{ 0 },
};

/* Compilers agree on no frame record here. Thumb code, the common kind, keeps its frame in r7. */
static const struct unwind_abi abi = {
	.program_counter = ARM_PC,
	.stack_pointer = ARM_SP,
	.frame_pointer = ARM_R7,
	.link_register = ARM_LR,
	.dwarf_registers = (const struct register_run[]){ { 0, 0, ARM_REGISTER_COUNT }, { 0 } },
	.has_thumb_bit = true,
	.signal_trampolines = signal_trampolines,
	.signal_layouts = signal_layouts,
	.signal_registers = signal_registers,
	.signal_register_count = ARRAY_SIZE(signal_registers),
	.system_calls = system_calls,
	.thread_exits = thread_exits,
	.is_new_thread = is_new_thread,
	.calls_before = calls_before,
	.plt_frame = plt_frame,
	.decode = decode_arm,
};

const struct arch arch_arm = {
	.name = "arm",
	.elf_machine = EM_ARM,
	.word_size = 4,
	.register_names = register_names,
	.register_count = ARRAY_SIZE(register_names),
	.unwind_register_mask = BIT(ARM_REGISTER_COUNT) - 1,
	.abi = &abi,
};
