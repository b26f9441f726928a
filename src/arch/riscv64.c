/* 64-bit RISC-V. perf puts the program counter in the place of x0. */
#include "arch/assembly.h"
#include "arch/stub.h"

/* musl's elf.h lacks it. */
#ifndef R_RISCV_IRELATIVE
#define R_RISCV_IRELATIVE 58
#endif

enum {
	PC,
	RA,
	SP,
	T1 = 6,
	S0 = 8,
	A0 = 10,
	A1,
	A7 = 17,
	T3 = 28
};

#define SYSTEM_CALL_CLONE 220
#define ZERO 0
/* Newer than some C libraries. */
#define SET_ULEB128 60
#define SUB_ULEB128 61
#define ATTRIBUTES_SECTION (SHT_LOPROC + 3)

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

static bool is_new_thread(const u64 *registers)
{
	return registers[A0] == 0 && (registers[A7] == SYSTEM_CALL_CLONE3 ||
				      (registers[A7] == SYSTEM_CALL_CLONE && registers[A1]));
}

/* x0 reads as zero and takes no value. */
static void add_effect_unless_zero(struct instruction *instruction, enum effect_kind kind,
				   unsigned index, unsigned base, s32 offset)
{
	if (index != ZERO)
		add_effect(instruction, kind == EFFECT_SET && base == ZERO ? EFFECT_CLOBBER : kind,
			   index, base, offset);
}

/* Tail calls go through t1, and PLT stubs through t3. */
static void jump_through(struct instruction *instruction, unsigned link, unsigned base)
{
	if (link == RA)
		instruction->flow = FLOW_CALL;
	else if ((link == ZERO && base == T1) || (link == T1 && base == T3))
		instruction->flow = FLOW_TAIL_CALL;
	else if (link == ZERO && base == RA)
		set_return(instruction, RA);
	else
		instruction->flow = link == ZERO ? FLOW_COMPUTED_JUMP : FLOW_UNKNOWN;
}

/* Gathers a signed constant. `places` gives the bit that each bit of `word` from `top` down is. */
static s32 gather(u32 word, unsigned top, const u8 *places, size_t count)
{
	u32 value = 0;

	for (unsigned i = 0; i < count; i++)
		value |= bit_field(word, top - i, 1) << places[i];
	return signed_field(value, 0, places[0] + 1U);
}

#define GATHER(word, top, ...) \
	gather(word, top, (const u8[]){ __VA_ARGS__ }, sizeof((const u8[]){ __VA_ARGS__ }))

static void decode_full(u32 word, u64 address, struct instruction *instruction)
{
	unsigned index = bit_field(word, 7, 5), base = bit_field(word, 15, 5),
		 width = bit_field(word, 12, 3);
	s32 constant = signed_field(word, 20, 12);
	u32 split = (word >> 25) << 5 | index;

	switch (word & 0x7f) {
	case 0x03:
		add_effect_unless_zero(instruction, width == 3 ? EFFECT_LOAD : EFFECT_CLOBBER,
				       index, base, constant);
		break;
	case 0x13:
		add_effect_unless_zero(instruction, width == 0 ? EFFECT_SET : EFFECT_CLOBBER, index,
				       base, constant);
		break;
	case 0x23:
		if (width == 3)
			add_effect_unless_zero(instruction, EFFECT_STORE, bit_field(word, 20, 5),
					       base, signed_field(split, 0, 12));
		break;
	case 0x33:
		add_effect_unless_zero(instruction, EFFECT_CLOBBER, index, base, 0);
		break;
	case 0x63:
		set_jump(instruction, address,
			 GATHER(split, 11, 12, 10, 9, 8, 7, 6, 5, 4, 3, 2, 1, 11), true);
		break;
	case 0x67:
		jump_through(instruction, index, base);
		break;
	case 0x6f:
		set_jump(instruction, address,
			 GATHER(word, 31, 20, 10, 9, 8, 7, 6, 5, 4, 3, 2, 1, 11, 19, 18, 17, 16, 15,
				14, 13, 12),
			 false);
		if (index != ZERO)
			instruction->flow = index == RA ? FLOW_CALL : FLOW_UNKNOWN;
		break;
	}
}

/* c.jr, c.jalr, c.ebreak, c.mv and c.add. */
static void decode_compressed_pair(u32 half, struct instruction *instruction)
{
	unsigned first = bit_field(half, 7, 5), second = bit_field(half, 2, 5);
	bool variant = half & BIT(12);

	if (second != ZERO)
		add_effect_unless_zero(instruction, variant ? EFFECT_CLOBBER : EFFECT_SET, first,
				       second, 0);
	else if (first != ZERO)
		jump_through(instruction, variant ? RA : ZERO, first);
	else
		instruction->flow = FLOW_UNKNOWN;
}

static void decode_compressed(u32 half, u64 address, struct instruction *instruction)
{
	unsigned index = bit_field(half, 7, 5);
	u32 constant = bit_field(half, 12, 1) << 5 | bit_field(half, 2, 5);
	u32 branch = bit_field(half, 10, 3) << 5 | bit_field(half, 2, 5);

	switch (half & 0xe003) {
	case 0x0000: /* c.addi4spn; all zeros is illegal */
		add_effect(instruction, EFFECT_SET, S0 + bit_field(half, 2, 3), SP,
			   GATHER(half, 13, 10, 5, 4, 9, 8, 7, 6, 2, 3));
		if (!half)
			instruction->flow = FLOW_UNKNOWN;
		break;
	case 0x0001: /* c.addi */
		add_effect_unless_zero(instruction, EFFECT_SET, index, index,
				       signed_field(constant, 0, 6));
		break;
	case 0x6001: /* c.addi16sp */
		if (index == SP)
			add_effect(instruction, EFFECT_SET, SP, SP,
				   GATHER(constant, 5, 9, 4, 6, 8, 7, 5));
		break;
	case 0xa001:
		set_jump(instruction, address, GATHER(half, 12, 11, 4, 9, 8, 10, 6, 7, 3, 2, 1, 5),
			 false);
		break;
	case 0xc001:
	case 0xe001:
		set_jump(instruction, address, GATHER(branch, 7, 8, 4, 3, 7, 6, 2, 1, 5), true);
		break;
	case 0x6002: /* c.ldsp */
		add_effect_unless_zero(instruction, EFFECT_LOAD, index, SP,
				       (s32)((constant & 7) << 6 | (constant & 070)));
		break;
	case 0xe002: /* c.sdsp */
		add_effect_unless_zero(
			instruction, EFFECT_STORE, bit_field(half, 2, 5), SP,
			(s32)(bit_field(half, 7, 3) << 6 | bit_field(half, 10, 3) << 3));
		break;
	case 0x8002:
		decode_compressed_pair(half, instruction);
		break;
	}
}

static void decode(const struct code_position *at, struct instruction *instruction)
{
	struct cursor code = cursor_over(at->code, false);
	u32 first = cursor_u16(&code);

	if ((first & 3) == 3)
		decode_full(first | (u32)cursor_u16(&code) << 16, at->address, instruction);
	else
		decode_compressed(first, at->address, instruction);
	instruction->size = (u8)cursor_offset(&code);
	if (code.failed)
		instruction->flow = FLOW_UNKNOWN;
}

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
	.kernel_walk_may_sleep = true,
	.signal_trampolines = signal_trampolines,
	.signal_layouts = (const struct signal_layout[]){ { .registers_offset = 304 }, { 0 } },
	.signal_register_count = ARRAY_SIZE(register_names),
	.system_calls = (const struct code_pattern[]){ { CODE("\x73\0\0\0") }, { 0 } },
	.thread_exits = thread_exits,
	.is_new_thread = is_new_thread,
	.calls_before = calls_before,
	.decode = decode,
};

static bool decode_stub(struct stub *stub, struct cursor *code)
{
	u32 upper, load;

	if (!accept_word(code, 0xfff, 0xe17, &upper) ||  /* auipc t3, # */
	    !accept_word(code, 0xfefff, 0xe2e03, &load)) /* ld or lw t3, #(t3) */
		return false;
	stub->slot =
		stub->address + (u64)(s32)(upper & 0xfffff000) + (u64)signed_field(load, 20, 12);
	return true;
}

/* The linker shortens code, so even differences are left to it. */
static const struct relocation_rule relocations[] = {
	{ R_RISCV_32, 32 },
	{ R_RISCV_64, 64 },
	{ R_RISCV_ADD8, 8, RELOCATION_ADD },
	{ R_RISCV_ADD16, 16, RELOCATION_ADD },
	{ R_RISCV_ADD32, 32, RELOCATION_ADD },
	{ R_RISCV_ADD64, 64, RELOCATION_ADD },
	{ R_RISCV_SUB6, 6, RELOCATION_SUBTRACT },
	{ R_RISCV_SUB8, 8, RELOCATION_SUBTRACT },
	{ R_RISCV_SUB16, 16, RELOCATION_SUBTRACT },
	{ R_RISCV_SUB32, 32, RELOCATION_SUBTRACT },
	{ R_RISCV_SUB64, 64, RELOCATION_SUBTRACT },
	{ R_RISCV_SET6, 6 },
	{ R_RISCV_SET8, 8 },
	{ R_RISCV_SET16, 16 },
	{ R_RISCV_SET32, 32 },
	{ SET_ULEB128, ULEB128_BITS },
	{ SUB_ULEB128, ULEB128_BITS, RELOCATION_SUBTRACT },
	{ 0 },
};

#if BUILT_WITH(annotate)
static const struct branch_rule branches[] = {
	{ "?([sm])ret", NULL, BRANCH_KIND_RETURN },
	{ "?(c.)jr", "@(ra|x1)", BRANCH_KIND_RETURN },
	{ "jalr", "@(zero|x0),?( )0\\(@(ra|x1)\\)", BRANCH_KIND_RETURN },
	{ "jalr", "@(zero|x0),*", BRANCH_KIND_JUMP },
	{ "?(c.)jr", NULL, BRANCH_KIND_JUMP },
	{ "?(c.)jalr", NULL, BRANCH_KIND_CALL },
	{ "jal", "@(zero|x0),*", BRANCH_KIND_JUMP, true },
	{ "jal", NULL, BRANCH_KIND_CALL, true },
	{ "?(c.)@(j|b@(eq|ne|lt|le|gt|ge)?([uz]))", NULL, BRANCH_KIND_JUMP, true },
	{ 0 },
};

static const struct assembly_syntax assembly = {
	branches,
	"bcjmrs",
};
#endif

const struct arch arch_riscv64 = {
	.name = "riscv64",
	.elf_machine = EM_RISCV,
	.word_size = 8,
	.register_names = register_names,
	.register_count = ARRAY_SIZE(register_names),
	.unwind_register_mask = BIT(ARRAY_SIZE(register_names)) - 1,
	.abi = &abi,
	.plt = { decode_stub, R_RISCV_IRELATIVE, 16 },
	.relocations = relocations,
	.attributes_section = ATTRIBUTES_SECTION,
	.mapping_symbol = "$x",
	.kernel_symbol = "riscv_intc_irq",
	.kaslr_unit = 4 * KIB,
	.compat_futex_numbers = { SYSTEM_CALL_FUTEX_TIME64 },
	.probe_registers = { PC, 1, "%e" },
	.shortest_instruction = 2,
	.has_auipc = true,
	.objdump = { "riscv64-linux-gnu-objdump" },
	.assembly = IF_ANNOTATING(&assembly),
};
