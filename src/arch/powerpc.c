/* PowerPC: 64-bit in both byte orders and both ELF ABIs, and 32-bit. */
#include <elf.h>

#include "arch/abi.h"
#include "base/cursor.h"

enum {
	SP = 1,
	R3 = 3,
	R4,
	FP = 31,
	NIP,
	CTR = 35,
	LINK,
	CCR = 38
};

#define SYSTEM_CALL_CLONE 120

static const char *const register_names[] = {
	"r0",    "r1",   "r2",    "r3",   "r4",      "r5",    "r6",    "r7",    "r8",    "r9",
	"r10",   "r11",  "r12",   "r13",  "r14",     "r15",   "r16",   "r17",   "r18",   "r19",
	"r20",   "r21",  "r22",   "r23",  "r24",     "r25",   "r26",   "r27",   "r28",   "r29",
	"r30",   "r31",  "nip",   "msr",  "orig_r3", "ctr",   "link",  "xer",   "ccr",   "softe",
	"trap",  "dar",  "dsisr", "sier", "mmcra",   "mmcr0", "mmcr1", "mmcr2", "mmcr3", "sier2",
	"sier3", "pmc1", "pmc2",  "pmc3", "pmc4",    "pmc5",  "pmc6",  "sdar",  "siar",
};

static unsigned calls_before(const u8 *window, bool thumb UNUSED, bool big_endian)
{
	u32 last = load_u32(window + 4, big_endian);

	if ((last & 0xfc000001) == 0x48000001)
		return CALL_DIRECT;
	/* bctrl or blrl */
	return (last & 0xfc0003ff) == 0x4c000021 ? CALL_INDIRECT : 0;
}

static bool is_new_thread(const u64 *registers, bool has_cfi UNUSED)
{
	return registers[R3] == 0 &&
	       (registers[0] == SYSTEM_CALL_CLONE3 ||
		(registers[0] == SYSTEM_CALL_CLONE && registers[R4] == registers[SP]));
}

static const u8 signal_registers[] = {
	0,  1,  2,  3,  4,  5,  6,   7,           8,           9,   10,   11, 12,
	13, 14, 15, 16, 17, 18, 19,  20,          21,          22,  23,   24, 25,
	26, 27, 28, 29, 30, 31, NIP, NO_REGISTER, NO_REGISTER, CTR, LINK,
};

/*
 * .eh_frame and .debug_frame number the link and count registers differently. The vdso's signal
 * trampolines keep the interrupted address in column 67.
 */
static const struct register_run dwarf_registers[] = {
	{ 0, 0, 32 },     { 65, LINK, 1 }, { 66, CTR, 1 }, { 67, NIP, 1 },
	{ 108, LINK, 1 }, { 109, CTR, 1 }, { 0 },
};

/* "addi r1, r1, 128; li r0, 172; sc" in each byte order. */
static const struct code_pattern signal_trampolines[] = {
	{ CODE("\x38\x21\0\x80\x38\0\0\xac\x44\0\0\x02"), .popped = 128 },
	{ CODE("\x80\0\x21\x38\xac\0\0\x38\x02\0\0\x44"), .popped = 128 },
	{ 0 },
};

/* "sc" and "scv 0" in each byte order. */
static const struct code_pattern system_calls[] = {
	{ CODE("\x44\0\0\x02") },
	{ CODE("\x02\0\0\x44") },
	{ CODE("\x44\0\0\x01") },
	{ CODE("\x01\0\0\x44") },
	{ 0 },
};

static const struct unwind_abi abi_64 = {
	.program_counter = NIP,
	.stack_pointer = SP,
	.frame_pointer = FP,
	.link_register = LINK,
	.dwarf_registers = dwarf_registers,
	.saves_below_stack = true,
	.back_chain_return_offset = 16,
	.signal_trampolines = signal_trampolines,
	.signal_layouts = (const struct signal_layout[]){ { .registers_offset = 360 }, { 0 } },
	.signal_registers = signal_registers,
	.signal_register_count = ARRAY_SIZE(signal_registers),
	.system_calls = system_calls,
	.is_new_thread = is_new_thread,
	.calls_before = calls_before,
};

/* Its signal frames are crossed by the CFI in the vdso. */
static const struct unwind_abi abi_32 = {
	.program_counter = NIP,
	.stack_pointer = SP,
	.frame_pointer = FP,
	.link_register = LINK,
	.dwarf_registers = dwarf_registers,
	.back_chain_return_offset = 4,
	.system_calls = system_calls,
	.is_new_thread = is_new_thread,
	.calls_before = calls_before,
};

const struct arch arch_ppc64 = {
	.name = "ppc64",
	.elf_machine = EM_PPC64,
	.word_size = 8,
	.compat = &arch_ppc,
	.register_names = register_names,
	.register_count = ARRAY_SIZE(register_names),
	.unwind_register_mask = BIT(CCR + 1) - 1,
	.abi = &abi_64,
};

const struct arch arch_ppc = {
	.name = "ppc",
	.elf_machine = EM_PPC,
	.word_size = 4,
	.register_names = register_names,
	.register_count = ARRAY_SIZE(register_names),
	.unwind_register_mask = BIT(CCR + 1) - 1,
	.abi = &abi_32,
};
