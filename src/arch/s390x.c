/* IBM Z. */
#include <elf.h>

#include "arch/abi.h"

enum {
	FP = 11,
	LINK = 14,
	SP,
	F0,
	PC = 33
};

/* Every caller leaves this much room for its callee to save registers in. */
#define REGISTER_SAVE_AREA 160

static const char *const register_names[] = {
	"R0",  "R1",  "R2",   "R3",   "R4",   "R5",   "R6",   "R7",   "R8",   "R9",  "R10", "R11",
	"R12", "R13", "R14",  "R15",  "FP0",  "FP1",  "FP2",  "FP3",  "FP4",  "FP5", "FP6", "FP7",
	"FP8", "FP9", "FP10", "FP11", "FP12", "FP13", "FP14", "FP15", "MASK", "PC",
};

static unsigned calls_before(const u8 *window, bool thumb UNUSED, bool big_endian UNUSED)
{
	const u8 *end = window + CALL_WINDOW;
	bool brasl = end[-6] == 0xc0 && end[-5] == 0xe5, bras = end[-4] == 0xa7 && end[-3] == 0xe5;
	bool basr = end[-2] == 0x0d && end[-1] >> 4 == LINK;

	return (brasl || bras ? CALL_DIRECT : 0) | (basr ? CALL_INDIRECT : 0);
}

/* The PSW, the general registers, nine words of access and control registers, then f0 to f15. */
static const u8 signal_registers[] = {
	NO_REGISTER, PC,          0,           1,           2,           3,           4,
	5,           6,           7,           8,           9,           10,          11,
	12,          13,          LINK,        SP,          NO_REGISTER, NO_REGISTER, NO_REGISTER,
	NO_REGISTER, NO_REGISTER, NO_REGISTER, NO_REGISTER, NO_REGISTER, NO_REGISTER, F0,
	F0 + 1,      F0 + 2,      F0 + 3,      F0 + 4,      F0 + 5,      F0 + 6,      F0 + 7,
};

/* Leaf functions save general registers in f0 to f7, which DWARF numbers even ones first. */
static const struct register_run dwarf_registers[] = {
	{ 0, 0, 16 },
	{ 16, F0, 1 },
	{ 17, F0 + 2, 1 },
	{ 18, F0 + 4, 1 },
	{ 19, F0 + 6, 1 },
	{ 20, F0 + 1, 1 },
	{ 21, F0 + 3, 1 },
	{ 22, F0 + 5, 1 },
	{ 23, F0 + 7, 1 },
	{ 65, PC, 1 },
	{ 0 },
};

static const struct code_pattern signal_trampolines[] = {
	{ CODE("\x0a\x77") }, /* svc 119 */
	{ CODE("\x0a\xad") }, /* svc 173 */
	{ 0 },
};

/* Without SA_SIGINFO the frame has a pointer to the registers, just before them. */
static const struct signal_layout signal_layouts[] = {
	{ .registers_offset = 176,
	  .mark = MARK_STACK_ADDRESS,
	  .mark_offset = 168,
	  .mark_value = 176 },
	{ .registers_offset = 336 },
	{ 0 },
};

static const struct unwind_abi abi = {
	.program_counter = PC,
	.stack_pointer = SP,
	.frame_pointer = FP,
	.link_register = LINK,
	.dwarf_registers = dwarf_registers,
	.cfa_bias = REGISTER_SAVE_AREA,
	.signal_trampolines = signal_trampolines,
	.signal_layouts = signal_layouts,
	.signal_registers = signal_registers,
	.signal_register_count = ARRAY_SIZE(signal_registers),
	.thread_exits = (const struct code_pattern[]){ { CODE("\x0a\x01") }, { 0 } }, /* svc 1 */
	.calls_before = calls_before,
};

const struct arch arch_s390x = {
	.name = "s390x",
	.elf_machine = EM_S390,
	.word_size = 8,
	.register_names = register_names,
	.register_count = ARRAY_SIZE(register_names),
	.unwind_register_mask = BIT(PC + 1) - 1,
	.abi = &abi,
};
