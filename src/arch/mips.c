/* MIPS in both byte orders. Tasks of the o32 ABI run as `mips`, and of n32 and n64 as `mips64`. */
#include "arch/mips.h"
#include "arch/assembly.h"
#include "arch/stub.h"

#define MIPS16_SYMBOL 0xf0
#define MIPS32_RELEASE_2 0x70000000
#define MIPS64_RELEASE_2 0x80000000
#define FUTEX_IN_O32 (MIPS_O32 + 238)
#define FUTEX_IN_N64 (MIPS_N64 + 194)
#define FUTEX_IN_N32 (MIPS_N32 + 194)
/* The kernel keeps k0 and k1 for itself, and logs a warning if it is asked for them. */
#define SAMPLED_REGISTERS (BIT(MIPS_REGISTER_COUNT) - 1 - BIT(MIPS_K0) - BIT(MIPS_K1))

static const char *const register_names[] = {
	"PC",  "$1",  "$2",  "$3",  "$4",  "$5",  "$6",  "$7",  "$8",  "$9",  "$10",
	"$11", "$12", "$13", "$14", "$15", "$16", "$17", "$18", "$19", "$20", "$21",
	"$22", "$23", "$24", "$25", NULL,  NULL,  "$28", "$29", "$30", "$31",
};

#if WITH_DELAY_SLOTS
static const char *const probe_register_names[] = {
	"c0_epc", "r1",  "r2",  "r3",  "r4",  "r5",  "r6",  "r7",  "r8",  "r9",  "r10",
	"r11",    "r12", "r13", "r14", "r15", "r16", "r17", "r18", "r19", "r20", "r21",
	"r22",    "r23", "r24", "r25", NULL,  NULL,  "r28", "r29", "r30", "r31",
};

static const char *register_alias(char *name)
{
	static const char *const names[] = { "$gp", "$sp", "$fp", "$ra" };

	for (size_t i = 0; i < ARRAY_SIZE(names); i++)
		if (!strcmp(name, names[i]))
			return register_names[MIPS_GP + i];
	return name;
}

/* A system call sets a3 if it failed. */
static bool is_new_thread(const u64 *registers)
{
	return !registers[MIPS_V0] && !registers[MIPS_A3] &&
	       registers[MIPS_A1] == registers[MIPS_SP];
}

#define BYTE(word, shift) (char)((word) >> (shift)&0xff)
#define BIG(word) BYTE(word, 24), BYTE(word, 16), BYTE(word, 8), BYTE(word, 0)
#define LITTLE(word) BYTE(word, 0), BYTE(word, 8), BYTE(word, 16), BYTE(word, 24)
#define CALL_IN(order, number, its_layout)                                             \
	{                                                                              \
		(const char[]){ order(MIPS_LOAD_V0(number)), order(MIPS_SYSCALL) }, 8, \
			.layout = (its_layout)                                         \
	}
/* "li v0, NUMBER; syscall" in each byte order. */
#define SYSTEM_CALL(number, layout) CALL_IN(BIG, number, layout), CALL_IN(LITTLE, number, layout)

enum {
	O32_PLAIN = 1,
	O32_WITH_DETAILS,
	N32_WITH_DETAILS,
	N64_WITH_DETAILS
};

/* After six words come a siginfo_t and the start of a ucontext_t, if the handler wants details. */
static const struct signal_layout signal_layouts[] = {
	[O32_PLAIN] = { .registers_offset = 40, .program_counter_offset = 32 },
	[O32_WITH_DETAILS] = { .registers_offset = 192, .program_counter_offset = 184 },
	[N32_WITH_DETAILS] = { .registers_offset = 176, .program_counter_offset = 752 },
	[N64_WITH_DETAILS] = { .registers_offset = 192, .program_counter_offset = 768 },
};

static const struct code_pattern signal_trampolines[] = {
	SYSTEM_CALL(MIPS_O32 + 119, O32_PLAIN),
	SYSTEM_CALL(MIPS_O32 + 193, O32_WITH_DETAILS),
	SYSTEM_CALL(MIPS_N32 + 211, N32_WITH_DETAILS),
	SYSTEM_CALL(MIPS_N64 + 211, N64_WITH_DETAILS),
	{ 0 },
};

static const struct code_pattern clone_numbers[] = {
	SYSTEM_CALL(MIPS_O32 + 120, 0),
	SYSTEM_CALL(MIPS_N32 + 55, 0),
	SYSTEM_CALL(MIPS_N64 + 55, 0),
	{ 0 },
};

static const struct code_pattern system_calls[] = {
	{ CODE("\0\0\0\x0c") },
	{ CODE("\x0c\0\0\0") },
	{ 0 },
};

static const struct register_run dwarf_registers[] = { { 1, 1, MIPS_RA }, { 0 } };

#define UNWIND_ABI(decoder)                                                                     \
	{                                                                                       \
		.program_counter = MIPS_PC, .stack_pointer = MIPS_SP, .frame_pointer = MIPS_FP, \
		.link_register = MIPS_RA, .dwarf_registers = dwarf_registers,                   \
		.has_thumb_bit = true, .signal_trampolines = signal_trampolines,                \
		.signal_layouts = signal_layouts, .signal_register_count = MIPS_REGISTER_COUNT, \
		.system_calls = system_calls, .clone_numbers = clone_numbers,                   \
		.ends_thread = mips_ends_thread, .is_new_thread = is_new_thread,                \
		.calls_before = mips_calls_before, .decode = (decoder),                         \
	}

static const struct unwind_abi abi_32 = UNWIND_ABI(decode_mips32);
static const struct unwind_abi abi_64 = UNWIND_ABI(decode_mips64);

/* Only programs at a fixed address have a PLT. */
static bool decode_stub(struct stub *stub, struct cursor *code)
{
	u32 upper, load;

	if (!accept_word(code, 0xffff0000, 0x3c0f0000, &upper) || /* lui t7, # */
	    !(accept_word(code, 0xffff0000, 0x8df90000, &load) || /* lw or ld t9, #(t7) */
	      accept_word(code, 0xffff0000, 0xddf90000, &load)))
		return false;
	stub->slot = (u64)(s32)(upper << 16) + (u64)(s16)load;
	return true;
}

static const struct relocation_rule relocations[] = { { R_MIPS_32, 32 }, { R_MIPS_64, 64 }, { 0 } };

#if BUILT_WITH(annotate)
static const struct branch_rule branches[] = {
	{ "@(baddu|balign|bitrev|bitswap|break|*.[bhwdv])", NULL, BRANCH_KIND_NONE },
	{ "jr?(c|.hb)", "?($)ra", BRANCH_KIND_RETURN },
	{ "@(jr?(c|.hb)|jic)", NULL, BRANCH_KIND_JUMP },
	{ "@(jalr*|jialc)", NULL, BRANCH_KIND_CALL },
	{ "@(jal?([sx])|b*al?([cls]))", NULL, BRANCH_KIND_CALL, true },
	{ "@(j|b*)", NULL, BRANCH_KIND_JUMP, true },
	{ 0 },
};

static const struct assembly_syntax assembly = { branches, "bj" };
#endif

#define KNOWLEDGE_OF_CODE(unwind_abi)                                                             \
	.abi = &(unwind_abi), .plt = { decode_stub, .alignment = 4 }, .relocations = relocations, \
	.probe_register_names = probe_register_names, .register_alias = register_alias,           \
	.registers_have_dollars = true, .user_return_value = "%r2", .has_delay_slots = true,      \
	.thumb_symbol_mark = MIPS16_SYMBOL, .traces_prologues = true,                             \
	.scratch_registers = (BIT(MIPS_S0) - BIT(1)) | BIT(MIPS_T8) | BIT(MIPS_T9),               \
	.assembly = IF_ANNOTATING(&assembly)
#else
#define KNOWLEDGE_OF_CODE(unwind_abi) .abi = NULL
#endif

const struct arch arch_mips = {
	.name = "mips",
	.elf_machine = EM_MIPS,
	.word_size = 4,
	.register_names = register_names,
	.register_count = ARRAY_SIZE(register_names),
	.unwind_register_mask = SAMPLED_REGISTERS,
	.kernel_symbol = "handle_ri_rdhwr",
	.kaslr_unit = 64 * KIB,
	.compat_futex_numbers = { FUTEX_IN_O32, MIPS_O32 + SYSTEM_CALL_FUTEX_TIME64 },
	.has_only_raw_calls = true,
	.usual_elf_flags = MIPS32_RELEASE_2,
	.objdump = { "mipsel-linux-gnu-objdump", "mips-linux-gnu-objdump" },
	KNOWLEDGE_OF_CODE(abi_32),
};

const struct arch arch_mips64 = {
	.name = "mips64",
	.elf_machine = EM_MIPS,
	.word_size = 8,
	.compat = &arch_mips,
	.register_names = register_names,
	.register_count = ARRAY_SIZE(register_names),
	.unwind_register_mask = SAMPLED_REGISTERS,
	.has_three_relocation_types = true,
	.kernel_symbol = "handle_sys64",
	.kaslr_unit = 64 * KIB,
	.compat_futex_numbers = { FUTEX_IN_O32, MIPS_O32 + SYSTEM_CALL_FUTEX_TIME64, FUTEX_IN_N32,
				  MIPS_N32 + SYSTEM_CALL_FUTEX_TIME64, FUTEX_IN_N64 },
	.has_only_raw_calls = true,
	.usual_elf_flags = MIPS64_RELEASE_2,
	.objdump = { "mips64el-linux-gnuabi64-objdump", "mips64-linux-gnuabi64-objdump" },
	KNOWLEDGE_OF_CODE(abi_64),
};
