/* 64-bit ARM. Instructions are little-endian even where data is not. */
#include "arch/assembly.h"
#include "arch/stub.h"

/* musl's elf.h lacks it. */
#ifndef R_AARCH64_IRELATIVE
#define R_AARCH64_IRELATIVE 1032
#endif

enum {
	X8 = 8,
	X16 = 16,
	X17,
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
			return (struct stub_frame){ .words = 2 };
	}
	return (struct stub_frame){ 0 };
}

static bool is_new_thread(const u64 *registers)
{
	return registers[0] == 0 && (registers[X8] == SYSTEM_CALL_CLONE3 ||
				     (registers[X8] == SYSTEM_CALL_CLONE && registers[1]));
}

/* As data, register 31 is zero and not the stack pointer. */
static void move_word(struct instruction *instruction, bool load, unsigned index, unsigned base,
		      s32 offset)
{
	if (index != SP)
		add_effect(instruction, load ? EFFECT_LOAD : EFFECT_STORE, index, base, offset);
}

/* Pairs, and single registers with a nine-bit offset. `mode` is 1 or 3 if the base moves. */
static void decode_indexed(u32 word, bool is_pair, struct instruction *instruction)
{
	unsigned base = bit_field(word, 5, 5), mode = bit_field(word, is_pair ? 23 : 10, 2);
	bool is_vector = word & BIT(26), load = word & BIT(22),
	     is_wide = word >> 30 == (is_pair ? 2 : 3);
	s32 pair_scale = is_vector ? 4 << (word >> 30) : is_wide ? 8 : 4;
	s32 change = is_pair ? pair_scale * signed_field(word, 15, 7) : signed_field(word, 12, 9);
	s32 offset = mode == 1 ? 0 : change;

	if (is_wide && !is_vector) {
		move_word(instruction, load, bit_field(word, 0, 5), base, offset);
		if (is_pair)
			move_word(instruction, load, bit_field(word, 10, 5), base, offset + 8);
	}
	if (mode & 1)
		add_effect(instruction, EFFECT_SET, base, base, change);
}

static void decode_flow(u32 word, u64 address, struct instruction *instruction)
{
	unsigned through = bit_field(word, 5, 5);

	instruction->through = (u8)through;
	if ((word & 0xfc000000) == 0x14000000)
		set_jump(instruction, address, 4 * signed_field(word, 0, 26), false);
	else if ((word & 0xff000000) == 0x54000000 || (word & 0x7e000000) == 0x34000000)
		set_jump(instruction, address, 4 * signed_field(word, 5, 19), true);
	else if ((word & 0x7e000000) == 0x36000000)
		set_jump(instruction, address, 4 * signed_field(word, 5, 14), true);
	else if ((word & 0xfc000000) == 0x94000000 || (word & 0xfefff000) == 0xd63f0000)
		instruction->flow = FLOW_CALL;
	else if ((word & 0xffff0000) == 0xd65f0000) /* retaa and retab name no register */
		set_return(instruction, through == SP ? LR : through);
	else if ((word & 0xfefff000) == 0xd61f0000) /* stubs and veneers use these two */
		instruction->flow =
			through == X16 || through == X17 ? FLOW_TAIL_CALL : FLOW_COMPUTED_JUMP;
	else if ((word & 0xffe00000) == 0xd4200000 || word >> 16 == 0) /* brk, udf, no code */
		instruction->flow = FLOW_UNKNOWN;
}

/* Those that can write the stack pointer: masking, adding a register, adding vector lengths. */
static bool computes_address(u32 word)
{
	return ((word & 0x9f800000) == 0x92000000 && bit_field(word, 29, 2) != 3) ||
	       (word & 0xbfe00000) == 0x8b200000 || (word & 0xffa0f800) == 0x04205000;
}

static void decode(const struct code_position *at, struct instruction *instruction)
{
	u32 word = at->code.size >= 4 ? load_u32(at->code.data, false) : 0;
	unsigned index = bit_field(word, 0, 5), base = bit_field(word, 5, 5);
	s32 constant = (s32)bit_field(word, 10, 12);

	instruction->size = 4;
	if ((word & 0xbf800000) == 0x91000000) /* add and sub */
		add_effect(instruction, EFFECT_SET, index, base,
			   constant * (word & BIT(22) ? 4096 : 1) * (word & BIT(30) ? -1 : 1));
	else if ((word & 0xffe0ffe0) == 0xaa0003e0 && index != SP) /* mov */
		add_effect(instruction, EFFECT_SET, index, bit_field(word, 16, 5), 0);
	else if (computes_address(word))
		add_clobber(instruction, index);
	else if ((word & 0x3a000000) == 0x28000000 || (word & 0x3b200000) == 0x38000000)
		decode_indexed(word, !(word & BIT(28)), instruction);
	else if ((word & 0xff800000) == 0xf9000000)
		move_word(instruction, word & BIT(22), index, base, 8 * constant);
	else
		decode_flow(word, at->address, instruction);
}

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

static const struct code_pattern record_prologues[] = {
	{ CODE("\xfd\x03\0\x91") }, /* mov x29, sp */
	{ 0 },
};

static const struct unwind_abi abi = {
	.program_counter = PC,
	.stack_pointer = SP,
	.frame_pointer = FP,
	.link_register = LR,
	.dwarf_registers = dwarf_registers,
	.signs_pointers = true,
	.go_smallest_frame = 16,
	.frame_record = &(const struct frame_record){ 0, 8, 16, false },
	.hotspot = { -7, -9, 22 },
	.record_prologues = record_prologues,
	.signal_trampolines = signal_trampolines,
	.signal_layouts = (const struct signal_layout[]){ { .registers_offset = 312 }, { 0 } },
	.signal_register_count = PC + 1,
	.system_calls = (const struct code_pattern[]){ { CODE("\x01\0\0\xd4") }, { 0 } },
	.thread_exits = thread_exits,
	.is_new_thread = is_new_thread,
	.calls_before = calls_before,
	.plt_frame = plt_frame,
	.decode = decode,
};

static bool decode_stub(struct stub *stub, struct cursor *code)
{
	u32 page, load;

	accept_exactly(code, 0xd503245f); /* bti c */

	u64 pc = stub_position(stub, code);

	if (!accept_word(code, 0x9f00001f, 0x90000010, &page) || /* adrp x16, # */
	    !accept_word(code, 0xffc003ff, 0xf9400211, &load))   /* ldr x17, [x16, #] */
		return false;

	u64 pages = (u64)signed_field(page, 5, 19) << 2 | bit_field(page, 29, 2);

	stub->slot = ((pc >> 12) + pages) << 12 | (load >> 10 & 0xfff) * sizeof(u64);
	return true;
}

static const char *register_alias(char *name)
{
	if (*name == 'w')
		*name = 'x';
	return strcmp(name, "x30") ? name : "lr";
}

#if BUILT_WITH(annotate)
static const struct branch_rule branches[] = {
	{ "@(b|b.*|bc.*|[ct]b?(n)z)", NULL, BRANCH_KIND_JUMP, true },
	{ "bl", NULL, BRANCH_KIND_CALL, true },
	{ "blr*", NULL, BRANCH_KIND_CALL },
	{ "br?(a*)", NULL, BRANCH_KIND_JUMP },
	{ "?(e)ret*", NULL, BRANCH_KIND_RETURN },
	{ 0 },
};

static const struct assembly_syntax assembly = {
	branches,
	"bcert",
	.capstone = { true, CS_ARCH_ARM64 },
};
#endif

const struct arch arch_arm64 = {
	.name = "arm64",
	.alias = "aarch64*",
	.elf_machine = EM_AARCH64,
	.word_size = 8,
	.compat = &arch_arm,
	.register_names = register_names,
	.register_count = ARRAY_SIZE(register_names),
	.unwind_register_mask = BIT(PC + 1) - 1,
	.abi = &abi,
	.plt = { decode_stub, R_AARCH64_IRELATIVE, 4 },
	.relocations = RELOCATIONS({ R_AARCH64_ABS32, 32 }, { R_AARCH64_ABS64, 64 }),
	.mapping_symbol = "$x",
	.kernel_symbol = "__arm64_sys_read",
	.kaslr_unit = 64 * KIB,
	.chain = CHAIN_LACKS_LEAF_CALLER,
	.has_go_frame_pointers = true,
	.has_stack_sources = true,
	.compat_futex_numbers = { 240, SYSTEM_CALL_FUTEX_TIME64 },
	.probe_registers = { VECTOR_GRANULE, 1, NULL },
	.register_alias = register_alias,
	.lacks_compat_uprobes = true,
	.has_little_endian_code = true,
	.objdump = { "aarch64-linux-gnu-objdump" },
	.assembly = IF_ANNOTATING(&assembly),
};
