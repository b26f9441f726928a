/* PowerPC: 64-bit in both byte orders and both ELF ABIs, and 32-bit. */
#include "arch/assembly.h"
#include "arch/stub.h"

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
#define MTCTR_R12 0x7d8903a6
#define BRANCH_ALWAYS 0x14
#define TRACEBACK_SIZE 12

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

static bool is_new_thread(const u64 *registers)
{
	return registers[R3] == 0 &&
	       (registers[0] == SYSTEM_CALL_CLONE3 ||
		(registers[0] == SYSTEM_CALL_CLONE && registers[R4] == registers[SP]));
}

static void decode_branch(u32 word, const struct code_position *at, struct instruction *instruction)
{
	unsigned operation = word >> 26, extended = bit_field(word, 1, 10);
	bool to_link = extended == 16, to_counter = extended == 528;
	s32 distance = 4 * signed_field(word, 2, operation == 18 ? 24 : 14);

	if (operation == 19 && !to_link && !to_counter)
		return;
	instruction->is_conditional =
		operation != 18 && (bit_field(word, 21, 5) & BRANCH_ALWAYS) != BRANCH_ALWAYS;
	if (word & 1)
		instruction->flow = FLOW_CALL;
	else if (operation != 19)
		set_jump(instruction, at->address, distance, false);
	else if (to_link)
		set_return(instruction, LINK);
	else if (at->behind >= 4 && load_u32(at->code.data - 4, at->big_endian) == MTCTR_R12)
		instruction->flow =
			FLOW_TAIL_CALL; /* a function is entered with its address in r12 */
	else
		instruction->flow = FLOW_COMPUTED_JUMP;
}

static void decode_register_form(u32 word, struct instruction *instruction)
{
	unsigned first = bit_field(word, 21, 5), second = bit_field(word, 16, 5);
	unsigned extended = bit_field(word, 1, 10);

	if ((word & 0xfc1fffff) == 0x7c0802a6) /* mflr */
		add_effect(instruction, EFFECT_SET, first, LINK, 0);
	else if ((word & 0xfc1fffff) == 0x7c0803a6) /* mtlr */
		add_effect(instruction, EFFECT_SET, LINK, first, 0);
	else if (extended == 444 && first == bit_field(word, 11, 5)) /* mr */
		add_effect(instruction, EFFECT_SET, second, first, 0);
	else if (extended == 181 || extended == 266) /* stdux, add */
		add_clobber(instruction, extended == 181 ? second : first);
	else if (extended == 4) /* trap */
		instruction->flow = FLOW_UNKNOWN;
}

static void decode(const struct code_position *at, struct instruction *instruction)
{
	u32 word = at->code.size >= 4 ? load_u32(at->code.data, at->big_endian) : 0;
	unsigned index = bit_field(word, 21, 5), base = bit_field(word, 16, 5);
	s32 offset = signed_field(word, 0, 16);

	instruction->size = 4;
	switch (word >> 26) {
	case 0:
		instruction->flow = FLOW_UNKNOWN;
		break;
	case 1: /* a prefix */
		instruction->size = 8;
		break;
	case 14 ... 15: /* addi and addis, for which r0 reads as zero */
		add_effect(instruction, base ? EFFECT_SET : EFFECT_CLOBBER, index, base,
			   word & BIT(26) ? offset * 65536 : offset);
		break;
	case 16:
	case 18 ... 19:
		decode_branch(word, at, instruction);
		break;
	case 31:
		decode_register_form(word, instruction);
		break;
	case 58:
	case 62: /* ld and std, and ldu and stdu */
		if (word & 2)
			break;
		add_effect(instruction, word & BIT(28) ? EFFECT_STORE : EFFECT_LOAD, index, base,
			   offset & ~3);
		if (word & 1)
			add_effect(instruction, EFFECT_SET, base, base, offset & ~3);
		break;
	}
}

static const u8 signal_registers[] = {
	0,  1,  2,  3,  4,  5,  6,   7,           8,           9,   10,   11, 12,
	13, 14, 15, 16, 17, 18, 19,  20,          21,          22,  23,   24, 25,
	26, 27, 28, 29, 30, 31, NIP, NO_REGISTER, NO_REGISTER, CTR, LINK,
};

/* In GCC's .debug_frame. In .eh_frame this is a vector register. */
#define DEBUG_FRAME_LINK_COLUMN 108

/* The vdso's signal trampolines keep the interrupted address in column 67. */
static const struct register_run dwarf_registers[] = {
	{ 0, 0, 32 }, { 65, LINK, 1 }, { 66, CTR, 1 }, { 67, NIP, 1 }, { 0 },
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
	.other_link_column = DEBUG_FRAME_LINK_COLUMN,
	.saves_below_stack = true,
	.back_chain_return_offset = 16,
	.go_smallest_frame = 32,
	.signal_trampolines = signal_trampolines,
	.signal_layouts = (const struct signal_layout[]){ { .registers_offset = 360 }, { 0 } },
	.signal_registers = signal_registers,
	.signal_register_count = ARRAY_SIZE(signal_registers),
	.system_calls = system_calls,
	.is_new_thread = is_new_thread,
	.calls_before = calls_before,
	.decode = decode,
};

/* Its signal frames are crossed by the CFI in the vdso. */
static const struct unwind_abi abi_32 = {
	.program_counter = NIP,
	.stack_pointer = SP,
	.frame_pointer = FP,
	.link_register = LINK,
	.dwarf_registers = dwarf_registers,
	.other_link_column = DEBUG_FRAME_LINK_COLUMN,
	.back_chain_return_offset = 4,
	.system_calls = system_calls,
	.is_new_thread = is_new_thread,
	.calls_before = calls_before,
};

static bool decode_slot_load(const struct stub *stub, struct cursor *code, u64 *slot)
{
	u32 upper = 0, lower;
	u64 pc = stub_position(stub, code);

	if (accept_word(code, 0xfffc0000, 0x04100000, &upper)) { /* pld r12, slot@pcrel */
		if (!accept_word(code, 0xffff0000, 0xe5800000, &lower))
			return false;
		*slot = pc + ((u64)signed_field(upper, 0, 18) << 16 | (lower & 0xffff));
		return true;
	}
	*slot = stub->got_pointer;
	if (accept_word(code, 0xffff0000, 0x3d820000, &upper) || /* addis r12, r2, # */
	    accept_word(code, 0xffff0000, 0x3d620000, &upper))   /* addis r11, r2, # */
		*slot += (u64)(s16)upper << 16;
	if (!accept_word(code, 0xffe00003, 0xe9800000, &lower)) /* ld r12, #(that, or r2) */
		return false;
	*slot += (u64)(s16)lower;
	return true;
}

static bool decode_stub(struct stub *stub, struct cursor *code)
{
	const unsigned most_before_branch = 4; /* the first ABI loads the rest of a descriptor */
	u32 word;

	accept_word(code, 0xffff0000, 0xf8410000, &word); /* std r2, #(r1) */
	accept_exactly(code, 0x60000000);                 /* nop */
	if (!decode_slot_load(stub, code, &stub->slot) || !accept_exactly(code, MTCTR_R12))
		return false;
	for (unsigned i = 0; i <= most_before_branch; i++) {
		word = cursor_u32(code);
		if ((word & 0xfc0007fe) == 0x4c000420) /* bctr; with the link bit it is a call */
			return !(word & 1);
	}
	return false;
}

#if BUILT_WITH(annotate)
#define HINT "?([+-])"

static const struct branch_rule branches[] = {
	{ "@(bcd*|bperm*|br*)", NULL, BRANCH_KIND_NONE },
	{ "b*@(lr|ctr|tar)l" HINT, NULL, BRANCH_KIND_CALL },
	{ "b*lr" HINT, NULL, BRANCH_KIND_RETURN },
	{ "b*@(ctr|tar)" HINT, NULL, BRANCH_KIND_JUMP },
	{ "bnl?(a)" HINT, NULL, BRANCH_KIND_JUMP, true }, /* "not less" */
	{ "b*l?(a)" HINT, NULL, BRANCH_KIND_CALL, true },
	{ "b*", NULL, BRANCH_KIND_JUMP, true },
	{ 0 },
};

/* GCC ends each 64-bit function with a zero word, and two of flags. */
static void mark_traceback(const struct code_position *function, bool big_endian_data UNUSED,
			   bool *is_data)
{
	size_t start = function->code.size - TRACEBACK_SIZE;

	if (function->code.size > TRACEBACK_SIZE && !load_u32(function->code.data + start, false))
		memset(is_data + start, true, TRACEBACK_SIZE);
}

static const struct assembly_syntax assembly_64 = {
	branches,
	"b",
	.capstone = { true, CS_ARCH_PPC, .has_word_sizes = true },
	.mark_data = mark_traceback,
};
static const struct assembly_syntax assembly_32 = {
	branches,
	"b",
	.capstone = { true, CS_ARCH_PPC, .has_word_sizes = true },
};
#endif

const struct arch arch_ppc64 = {
	.name = "ppc64",
	.alias = "powerpc64*",
	.elf_machine = EM_PPC64,
	.word_size = 8,
	.compat = &arch_ppc,
	.register_names = register_names,
	.register_count = ARRAY_SIZE(register_names),
	.unwind_register_mask = BIT(CCR + 1) - 1,
	.abi = &abi_64,
	.plt = { decode_stub, R_PPC64_IRELATIVE, 4, BASE_TOC, .is_in_text = true },
	.relocations = RELOCATIONS({ R_PPC64_ADDR32, 32 }, { R_PPC64_ADDR64, 64 }),
	.has_function_descriptors = true,
	.has_local_entries = true,
	.kernel_symbol = "system_call_common",
	.kaslr_unit = 4 * KIB,
	.chain = CHAIN_HAS_LINK_REGISTER,
	.may_keep_module_init = true,
	.compat_futex_numbers = { SYSTEM_CALL_FUTEX_TIME64 }, /* the older is traced by name */
	.probe_registers = { 0, NIP, "%gp" },
	.numbers_are_registers = true,
	.objdump = { "powerpc64le-linux-gnu-objdump", "powerpc64-linux-gnu-objdump" },
	.assembly = IF_ANNOTATING(&assembly_64),
};

const struct arch arch_ppc = {
	.name = "ppc",
	.alias = "powerpc*",
	.elf_machine = EM_PPC,
	.word_size = 4,
	.register_names = register_names,
	.register_count = ARRAY_SIZE(register_names),
	.unwind_register_mask = BIT(CCR + 1) - 1,
	.abi = &abi_32,
	.relocations = RELOCATIONS({ R_PPC_ADDR32, 32 }),
	.probe_registers = { 0, NIP, "%gp" },
	.numbers_are_registers = true,
	.objdump = { NULL, "powerpc-linux-gnu-objdump" },
	.assembly = IF_ANNOTATING(&assembly_32),
};
