/* 32-bit ARM and Thumb. Instructions are little-endian even where data is not. */
#include "arch/arm.h"

#include "arch/assembly.h"
#include "arch/stub.h"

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
		return (struct stub_frame){ .words = 1, .holds_return_address = true };
	return (struct stub_frame){ 0 };
}

static bool is_new_thread(const u64 *registers)
{
	return registers[0] == 0 && (registers[ARM_R7] == SYSTEM_CALL_CLONE3 ||
				     (registers[ARM_R7] == SYSTEM_CALL_CLONE && registers[1]));
}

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
	.looks_like_thumb = arm_looks_like_thumb,
	.signal_trampolines = signal_trampolines,
	.signal_layouts = signal_layouts,
	.signal_register_count = ARM_REGISTER_COUNT,
	.system_calls = system_calls,
	.thread_exits = thread_exits,
	.is_new_thread = is_new_thread,
	.calls_before = calls_before,
	.plt_frame = plt_frame,
	.decode = decode_arm,
};

static bool decode_stub(struct stub *stub, struct cursor *code)
{
	const unsigned read_ahead = 8;
	u32 word;

	accept_word(code, 0xffff, 0x4778, &word); /* for Thumb callers: bx pc */

	u64 pc = stub_position(stub, code) + read_ahead;

	/* ldr ip, [pc, #4]; add ip, ip, pc; ldr pc, [ip]; the distance */
	if (accept_exactly(code, 0xe59fc004) && accept_exactly(code, 0xe08cc00f) &&
	    accept_exactly(code, 0xe59cf000)) {
		code->big_endian = stub->big_endian_data;
		stub->slot = pc + sizeof(u32) + cursor_u32(code);
		return true;
	}
	if (!accept_word(code, 0xfffff000, 0xe28fc000, &word)) /* add ip, pc, # */
		return false;
	stub->slot = pc + rotate_right(word & 0xff, 2 * bit_field(word, 8, 4));
	for (int i = 0; i < 2 && accept_word(code, 0xfffff000, 0xe28cc000, &word);
	     i++) /* add ip, ip, # */
		stub->slot += rotate_right(word & 0xff, 2 * bit_field(word, 8, 4));
	if (!accept_word(code, 0xfffff000, 0xe5bcf000, &word)) /* ldr pc, [ip, #]! */
		return false;
	stub->slot += word & 0xfff;
	return true;
}

static const char *register_alias(char *name)
{
	return strcmp(name, "sl") ? name : "r10";
}

#if BUILT_WITH(annotate)
#define CONDITION "?(eq|ne|cs|hs|cc|lo|mi|pl|vs|vc|hi|ls|ge|lt|gt|le|al)?(.n|.w)"

static const struct branch_rule branches[] = {
	{ "@(b|cbz|cbnz)" CONDITION, NULL, BRANCH_KIND_JUMP, true },
	{ "bl?(x)" CONDITION, NULL, BRANCH_KIND_CALL, true },
	{ "bx*", "lr", BRANCH_KIND_RETURN },
	{ "@(pop|ldm)*", "*pc}*", BRANCH_KIND_RETURN },
	{ "@(ldr|mov)*", "pc, @(lr|\\[sp\\]*)", BRANCH_KIND_RETURN },
	{ "@(bx|tbb|tbh)*", NULL, BRANCH_KIND_JUMP },
	{ "@(ldr|mov|add)*", "pc,*", BRANCH_KIND_JUMP },
	{ 0 },
};

static bool find_reference(const cs_insn *instruction, bool thumb, u64 *address)
{
	const char *number = strstr(instruction->op_str, "[pc, #");

	if (number)
		*address = (instruction->address + (thumb ? 4 : 8)) / 4 * 4 +
			   strtoull(number + strlen("[pc, #"), NULL, 0);
	return number;
}

static const struct assembly_syntax assembly = {
	branches,
	"abclmpt",
	.capstone = { true, CS_ARCH_ARM },
	.find_reference = find_reference,
	.mark_data = arm_mark_literal_pools,
};
#endif

const struct arch arch_arm = {
	.name = "arm",
	.elf_machine = EM_ARM,
	.word_size = 4,
	.register_names = register_names,
	.register_count = ARRAY_SIZE(register_names),
	.unwind_register_mask = BIT(ARM_REGISTER_COUNT) - 1,
	.abi = &abi,
	.plt = { decode_stub, R_ARM_IRELATIVE, 4 },
	.relocations = RELOCATIONS({ R_ARM_ABS32, 32 }),
	.attributes_section = SHT_ARM_ATTRIBUTES,
	.mapping_symbol = "$a",
	.has_exidx = true,
	.kernel_symbol = "vector_swi",
	.chain = CHAIN_SELDOM_WORKS, /* neither in GCC's frames, nor in any Thumb code */
	.register_alias = register_alias,
	.shortest_instruction = 2,
	.little_endian_code_flag = EF_ARM_BE8,
	.objdump = { "arm-linux-gnueabihf-objdump" },
	.assembly = IF_ANNOTATING(&assembly),
};
