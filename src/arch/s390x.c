/* IBM Z. */
#include "arch/assembly.h"
#include "arch/stub.h"
#include "base/text.h"

/* musl's elf.h lacks it. */
#ifndef R_390_IRELATIVE
#define R_390_IRELATIVE 61
#endif

enum {
	FP = 11,
	LINK = 14,
	SP,
	F0,
	PC = 33
};

/* Every caller leaves this much room for its callee to save registers in. */
#define REGISTER_SAVE_AREA 160
#define FLOATING_POINT_REGISTERS 16
#define CLONE_SHARES_MEMORY 0x100

static const char *const register_names[] = {
	"R0",  "R1",  "R2",   "R3",   "R4",   "R5",   "R6",   "R7",   "R8",   "R9",  "R10", "R11",
	"R12", "R13", "R14",  "R15",  "FP0",  "FP1",  "FP2",  "FP3",  "FP4",  "FP5", "FP6", "FP7",
	"FP8", "FP9", "FP10", "FP11", "FP12", "FP13", "FP14", "FP15", "MASK", "PC",
};

/* brasl and bras count halfwords from their own start. */
static s32 callee_distance(const u8 *window)
{
	const u8 *end = window + CALL_WINDOW;

	if (end[-6] == 0xc0 && end[-5] == 0xe5)
		return (s32)(2 * load_u32(end - 4, true) - 6);
	return end[-4] == 0xa7 && end[-3] == 0xe5 ? 2 * (s16)load_u16(end - 2, true) - 4 : 0;
}

static unsigned calls_before(const u8 *window, bool thumb UNUSED, bool big_endian UNUSED)
{
	const u8 *end = window + CALL_WINDOW;
	bool basr = end[-2] == 0x0d && end[-1] >> 4 == LINK;

	return (callee_distance(window) ? CALL_DIRECT : 0) | (basr ? CALL_INDIRECT : 0);
}

static size_t instruction_size(u8 first_byte)
{
	return first_byte < 0x40 ? 2 : first_byte < 0xc0 ? 4 : 6;
}

/* Leaves out lmg and lgdr, with which epilogues fetch the caller's stack pointer back. */
static bool may_move_stack(const u8 *code)
{
	bool first_operand_is_stack = code[1] >> 4 == SP;

	switch (code[0]) {
	case 0xb9: /* between registers: lgr, sgr, agrk */
		return code[3] >> 4 == SP;
	case 0xa7: /* with a constant: aghi, nilf. Operation 4 is a jump, and has no register. */
	case 0xc0:
		return first_operand_is_stack && (code[1] & 0xf) != 4;
	case 0xe3: /* with memory: lay, lg, sg. Operation 0x24 is a store. */
		return first_operand_is_stack && code[5] != 0x24;
	case 0x41: /* la */
	case 0xa5: /* nill */
	case 0xc2: /* agfi */
	case 0xec: /* aghik, risbg */
		return first_operand_is_stack;
	default:
		return false;
	}
}

static enum frame_size frame_size(struct bytes function)
{
	static const u8 copy_stack_pointer[] = { 0xb9, 0x04, 0, FP << 4 | SP }; /* lgr */
	struct cursor code = cursor_over(function, true);
	enum frame_size size = FRAME_SIZE_UNKNOWN;

	while (cursor_left(&code)) {
		const u8 *at = cursor_take(&code, instruction_size(*code.at));

		if (!at)
			return FRAME_SIZE_UNKNOWN;
		if (*at == *copy_stack_pointer &&
		    !memcmp(at, copy_stack_pointer, sizeof(copy_stack_pointer)))
			size = FRAME_SIZE_FIXED;
		else if (size == FRAME_SIZE_FIXED && may_move_stack(at))
			return FRAME_SIZE_VARIES;
	}
	return size;
}

/* No register holds the number of a system call below 256, so these are only the two clones. */
static const struct code_pattern system_calls[] = {
	{ CODE("\x0a\x78") },               /* svc 120 */
	{ CODE("\xa7\x19\x01\xb3\x0a\0") }, /* lghi %r1, 435; svc 0 */
	{ 0 },
};

static bool is_new_thread(const u64 *registers)
{
	return registers[2] == 0 &&
	       (registers[1] == SYSTEM_CALL_CLONE3 || registers[3] & CLONE_SHARES_MEMORY);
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
	.stale_registers = (BIT(FLOATING_POINT_REGISTERS) - 1) << F0,
	.signal_trampolines = signal_trampolines,
	.signal_layouts = signal_layouts,
	.signal_registers = signal_registers,
	.signal_register_count = ARRAY_SIZE(signal_registers),
	.thread_exits = (const struct code_pattern[]){ { CODE("\x0a\x01") }, { 0 } }, /* svc 1 */
	.system_calls = system_calls,
	.is_new_thread = is_new_thread,
	.calls_before = calls_before,
	.callee_distance = callee_distance,
	.frame_size = frame_size,
};

static bool decode_stub(struct stub *stub, struct cursor *code)
{
	/* larl or lgrl %r1, slot */
	if (!ACCEPT(code, "\xc0\x10") && !ACCEPT(code, "\xc4\x18"))
		return false;
	stub->slot = stub->address + 2 * (u64)(s32)cursor_u32(code);
	return true;
}

#if BUILT_WITH(annotate)
static const struct branch_rule branches[] = {
	{ "@(j?(g)nop|bp?(r)p)", NULL, BRANCH_KIND_NONE },
	{ "@(brc?(l)|bc?(r))", "@(0,*|*%r0)", BRANCH_KIND_NONE },
	{ "@(bras|jas)?(l)", NULL, BRANCH_KIND_CALL, true },
	{ "ba[sl]?(r)", NULL, BRANCH_KIND_CALL },
	{ "@(j*|br[cx]*|c?(l)?(g)[ri]j*)", NULL, BRANCH_KIND_JUMP, true },
	{ "b*r", "*%r14", BRANCH_KIND_RETURN },
	{ "b*", "*%r0", BRANCH_KIND_NONE },
	{ "b*", NULL, BRANCH_KIND_JUMP },
	{ 0 },
};

static bool find_reference(const cs_insn *instruction, bool thumb UNUSED, u64 *address)
{
	const char *number =
		ends_with(instruction->mnemonic, "rl") ? strstr(instruction->op_str, ", 0x") : NULL;

	if (number)
		*address = strtoull(number + strlen(", "), NULL, 0);
	return number;
}

static const struct assembly_syntax assembly = {
	branches,
	"bcj",
	.capstone = { true, CS_ARCH_SYSZ },
	.find_reference = find_reference,
};
#endif

const struct arch arch_s390x = {
	.name = "s390x",
	.elf_machine = EM_S390,
	.word_size = 8,
	.register_names = register_names,
	.register_count = ARRAY_SIZE(register_names),
	.unwind_register_mask = BIT(PC + 1) - 1,
	.abi = &abi,
	.plt = { decode_stub, R_390_IRELATIVE, 16 },
	.relocations = RELOCATIONS({ R_390_32, 32 }, { R_390_64, 64 }),
	.has_wide_hash_table = true,
	.kernel_symbol = "pgm_check_handler",
	.kaslr_unit = 4 * KIB,
	.has_module_stubs_first = true,
	.compat_futex_numbers = { 238, SYSTEM_CALL_FUTEX_TIME64 },
	.probe_registers = { F0, PC + 1 - F0, NULL },
	.lacks_probed_program_counter = true,
	.shortest_instruction = 2,
	.instruction_size = instruction_size,
	.objdump = { NULL, "s390x-linux-gnu-objdump" },
	.assembly = IF_ANNOTATING(&assembly),
};
