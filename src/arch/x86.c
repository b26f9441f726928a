/* x86-64 and i386. */
#include "arch/x86.h"

#include <ctype.h>

#include "arch/assembly.h"
#include "arch/stub.h"
#include "base/text.h"

#define I386_REGISTER_COUNT 16
#define LARGEST_CLONE_ARGUMENTS 256
#define PLT_ENTRY_SIZE 16
#define PLT_FIRST_PUSH_SIZE 6
#define PUSH_IMMEDIATE 0x68
#define PUSH_IMMEDIATE_SIZE 5
#define EVEX_PREFIX 0x62 /* of AVX-512 instructions */

/* A vector register takes two indexes. */
static const char *const register_names[] = {
	"AX",    "BX",    "CX",    "DX",    "SI",    "DI",    "BP",    "SP",    "IP",    "FLAGS",
	"CS",    "SS",    "DS",    "ES",    "FS",    "GS",    "R8",    "R9",    "R10",   "R11",
	"R12",   "R13",   "R14",   "R15",   NULL,    NULL,    NULL,    NULL,    NULL,    NULL,
	NULL,    NULL,    "XMM0",  "XMM0",  "XMM1",  "XMM1",  "XMM2",  "XMM2",  "XMM3",  "XMM3",
	"XMM4",  "XMM4",  "XMM5",  "XMM5",  "XMM6",  "XMM6",  "XMM7",  "XMM7",  "XMM8",  "XMM8",
	"XMM9",  "XMM9",  "XMM10", "XMM10", "XMM11", "XMM11", "XMM12", "XMM12", "XMM13", "XMM13",
	"XMM14", "XMM14", "XMM15", "XMM15",
};

/* The length of a ModRM byte with the SIB byte and displacement that it calls for. */
static unsigned operand_size(u8 modrm, u8 sib)
{
	unsigned mode = modrm >> 6, has_sib = (modrm & 7) == 4;

	if (mode == 3)
		return 1;
	if (mode == 2 || (mode == 0 && ((has_sib ? sib : modrm) & 7) == 5))
		return 1 + has_sib + 4;
	return 1 + has_sib + mode;
}

static unsigned calls_before(const u8 *window, bool thumb UNUSED, bool big_endian UNUSED)
{
	const u8 *end = window + CALL_WINDOW;
	unsigned kinds = end[-5] == 0xe8 ? CALL_DIRECT : 0;

	for (unsigned size = 2; size < CALL_WINDOW; size++) {
		const u8 *call = end - size;

		if (call[0] == 0xff && (call[1] >> 3 & 7) == 2 &&
		    1 + operand_size(call[1], size > 2 ? call[2] : 0) == size)
			kinds |= CALL_INDIRECT;
	}
	return kinds;
}

/* An entry pushes its number and jumps to the first one, which pushes another word. */
static struct stub_frame plt_frame(struct bytes plt, size_t offset)
{
	const u8 *at = plt.data + offset;
	bool starts_with_push =
		plt.size >= PLT_ENTRY_SIZE && plt.data[0] == 0xff && (plt.data[1] >> 3 & 7) == 6;

	if (offset < PLT_ENTRY_SIZE && starts_with_push)
		return (struct stub_frame){ .words = offset < PLT_FIRST_PUSH_SIZE ? 1 : 2 };
	/* The jump may have a BND prefix. */
	return (struct stub_frame){ .words = offset >= PUSH_IMMEDIATE_SIZE &&
					     at[-PUSH_IMMEDIATE_SIZE] == PUSH_IMMEDIATE &&
					     (at[0] == 0xe9 || at[0] == 0xf2) };
}

/* The second argument is the new stack for clone(), and the size of a structure for clone3(). */
static bool is_new_thread(const u64 *registers, u64 second_argument)
{
	return registers[X86_AX] == 0 &&
	       (second_argument == registers[X86_SP] ||
		(second_argument && second_argument <= LARGEST_CLONE_ARGUMENTS));
}

static bool is_new_thread_64(const u64 *registers)
{
	return is_new_thread(registers, registers[X86_SI]);
}

static bool is_new_thread_32(const u64 *registers)
{
	return is_new_thread(registers, registers[X86_CX]);
}

static const struct code_pattern clone_numbers_64[] = {
	{ CODE("\xb8\x38\0\0\0") },   /* mov $56, %eax */
	{ CODE("\xb0\x38") },         /* mov $56, %al */
	{ CODE("\xb8\xb3\x01\0\0") }, /* mov $435, %eax */
	{ 0 },
};

static const struct code_pattern clone_numbers_32[] = {
	{ CODE("\xb8\x78\0\0\0") },   /* mov $120, %eax */
	{ CODE("\xb0\x78") },         /* mov $120, %al */
	{ CODE("\xb8\xb3\x01\0\0") }, /* mov $435, %eax */
	{ 0 },
};

static const u8 signal_registers_64[] = {
	X86_R8,     X86_R8 + 1, X86_R8 + 2, X86_R8 + 3, X86_R8 + 4, X86_R8 + 5,
	X86_R8 + 6, X86_R8 + 7, X86_DI,     X86_SI,     X86_BP,     X86_BX,
	X86_DX,     X86_AX,     X86_CX,     X86_SP,     X86_IP,
};

static const struct register_run dwarf_registers_64[] = {
	{ 0, X86_AX, 1 }, { 1, X86_DX, 1 }, { 2, X86_CX, 1 },  { 3, X86_BX, 1 },
	{ 4, X86_SI, 4 }, { 8, X86_R8, 8 }, { 16, X86_IP, 1 }, { 0 },
};

static const struct code_pattern signal_trampolines_64[] = {
	{ CODE("\x48\xc7\xc0\x0f\0\0\0\x0f\x05") }, /* mov $15, %rax; syscall */
	{ CODE("\xb8\x0f\0\0\0\x0f\x05") },         /* mov $15, %eax; syscall */
	{ 0 },
};

static const struct code_pattern thread_exits_64[] = {
	{ CODE("\x89\xc7\x31\xc0\xb0\x3c\x0f\x05") }, /* musl: exit(%eax) */
	{ 0 },
};

/* push %rbp; mov %rsp, %rbp. V8 uses the second encoding. */
static const struct code_pattern record_prologues_64[] = {
	{ CODE("\x55\x48\x89\xe5") },
	{ CODE("\x55\x48\x8b\xec") },
	{ 0 },
};

static const struct code_pattern record_prologues_32[] = {
	{ CODE("\x55\x89\xe5") },
	{ CODE("\x55\x8b\xec") },
	{ 0 },
};

static const struct unwind_abi abi_64 = {
	.program_counter = X86_IP,
	.stack_pointer = X86_SP,
	.frame_pointer = X86_BP,
	.link_register = NO_REGISTER,
	.dwarf_registers = dwarf_registers_64,
	.frame_record = &(const struct frame_record){ 0, 8, 16, true },
	.hotspot = { -6, -8, X86_R8 + 5 },
	.record_prologues = record_prologues_64,
	.call_alignment = 16,
	.relative_call = 0xe8,
	.signal_trampolines = signal_trampolines_64,
	.signal_layouts = (const struct signal_layout[]){ { .registers_offset = 40 }, { 0 } },
	.signal_registers = signal_registers_64,
	.signal_register_count = ARRAY_SIZE(signal_registers_64),
	.system_calls = (const struct code_pattern[]){ { CODE("\x0f\x05") }, { 0 } },
	.thread_exits = thread_exits_64,
	.clone_numbers = clone_numbers_64,
	.is_new_thread = is_new_thread_64,
	.has_skid = true,
	.calls_before = calls_before,
	.plt_frame = plt_frame,
	.decode = decode_x86_64,
};

static const u8 signal_registers_32[] = {
	NO_REGISTER, NO_REGISTER, NO_REGISTER, NO_REGISTER, X86_DI,
	X86_SI,      X86_BP,      X86_SP,      X86_BX,      X86_DX,
	X86_CX,      X86_AX,      NO_REGISTER, NO_REGISTER, X86_IP,
};

static const struct register_run dwarf_registers_32[] = {
	{ 0, X86_AX, 1 }, { 1, X86_CX, 2 }, { 3, X86_BX, 1 }, { 4, X86_SP, 1 },
	{ 5, X86_BP, 1 }, { 6, X86_SI, 2 }, { 8, X86_IP, 1 }, { 0 },
};

static const struct code_pattern signal_trampolines_32[] = {
	{ CODE("\x58\xb8\x77\0\0\0\xcd\x80"), .popped = 4 }, /* pop; mov $119, %eax; int $0x80 */
	{ CODE("\xb8\xad\0\0\0\xcd\x80") },                  /* mov $173, %eax; int $0x80 */
	{ 0 },
};

/* With SA_SIGINFO, the handler's second argument points just past its third. */
static const struct signal_layout signal_layouts_32[] = {
	{ .registers_offset = 160, .mark = MARK_STACK_ADDRESS, .mark_offset = 4, .mark_value = 12 },
	{ .registers_offset = 4 },
	{ 0 },
};

static const struct unwind_abi abi_32 = {
	.program_counter = X86_IP,
	.stack_pointer = X86_SP,
	.frame_pointer = X86_BP,
	.link_register = NO_REGISTER,
	.dwarf_registers = dwarf_registers_32,
	.frame_record = &(const struct frame_record){ 0, 4, 8, true },
	.record_prologues = record_prologues_32,
	.signal_trampolines = signal_trampolines_32,
	.signal_layouts = signal_layouts_32,
	.signal_registers = signal_registers_32,
	.signal_register_count = ARRAY_SIZE(signal_registers_32),
	.system_calls = (const struct code_pattern[]){ { CODE("\xcd\x80") }, { 0 } },
	.clone_numbers = clone_numbers_32,
	.is_new_thread = is_new_thread_32,
	.has_skid = true,
	.calls_before = calls_before,
	.plt_frame = plt_frame,
	.decode = decode_i386,
};

static bool decode_stub(struct stub *stub, struct cursor *code)
{
	bool is_i386 = stub->arch == &arch_i386;
	bool marked =
		ACCEPT(code, "\xf3\x0f\x1e\xfa") || ACCEPT(code, "\xf3\x0f\x1e\xfb"); /* endbr */

	if (marked && ACCEPT(code, "\x68")) { /* push $relocation */
		stub->binds_lazily = true;
		stub->relocation_offset =
			(u64)cursor_u32(code) * (is_i386 ? 1 : 3 * stub->word_size);
		return true;
	}
	/* mold: mov $relocation, %ecx or %r11d */
	if (is_i386 ? ACCEPT(code, "\xb9") : ACCEPT(code, "\x41\xbb"))
		cursor_u32(code);
	ACCEPT(code, "\xf2");                      /* bnd */
	if (is_i386 && ACCEPT(code, "\xff\xa3")) { /* jmp *slot(%ebx) */
		stub->slot = stub->got_pointer + cursor_u32(code);
		return true;
	}
	/* jmp *slot, or with retpolines: mov slot, %r11 */
	if (!ACCEPT(code, "\xff\x25") && !ACCEPT(code, "\x4c\x8b\x1d"))
		return false;
	stub->slot = (u64)(s32)cursor_u32(code);
	if (!is_i386)
		stub->slot += stub_position(stub, code);
	return true;
}

/* The kernel knows each register by one name: %eax, %rax and %al are all %ax. */
static const char *register_alias(char *name)
{
	size_t length = strlen(name);

	if (name[0] == 'r' && isdigit((u8)name[1]))
		name[1 + strspn(name + 1, "0123456789")] = 0;
	else if (length == 3 && (name[0] == 'e' || name[0] == 'r'))
		memmove(name, name + 1, length);
	else if (length == 3 && name[2] == 'l')
		name[2] = 0;
	else if (length == 2 && name[1] == 'l')
		name[1] = 'x';
	return name;
}

#if BUILT_WITH(annotate)
static const struct branch_rule branches[] = {
	{ "call?([wlq])", NULL, BRANCH_KIND_CALL, true },
	{ "@(j*|loop*|xbegin*)", NULL, BRANCH_KIND_JUMP, true },
	{ "?(i|l|sys)ret*", NULL, BRANCH_KIND_RETURN },
	{ 0 },
};

/* In "-0x10(%rip)" or "[rip - 0x10]". */
static bool find_reference(const cs_insn *instruction, bool thumb UNUSED, u64 *address)
{
	const char *text = instruction->op_str, *intel = strstr(text, "[rip ");
	const char *number = strstr(text, "(%rip)");

	*address = instruction->address + instruction->size;
	if (intel) {
		u64 distance = strtoull(intel + strlen("[rip + "), NULL, 0);

		*address += starts_with(intel, "[rip -") ? -distance : distance;
	} else if (number) {
		while (number > text && !strchr(" *:", number[-1]))
			number--;
		*address += strtoull(number, NULL, 0);
	}
	return intel || number;
}

static const struct assembly_syntax assembly = {
	branches,
	"cijlrsx",
	.capstone = { true, CS_ARCH_X86, .has_word_sizes = true },
	.misread_opcode = EVEX_PREFIX,
	.has_intel_syntax = true,
	.find_reference = find_reference,
};
#endif

/* A 64-bit kernel refuses to sample DS, ES, FS and GS, so neither mask has them. */
const struct arch arch_x86_64 = {
	.name = "x86_64",
	.alias = "amd64*",
	.elf_machine = EM_X86_64,
	.word_size = 8,
	.compat = &arch_i386,
	.register_names = register_names,
	.register_count = ARRAY_SIZE(register_names),
	.unwind_register_mask = 0xff0fff,
	.abi = &abi_64,
	.plt = { decode_stub, R_X86_64_IRELATIVE, 8 },
	.relocations = RELOCATIONS({ R_X86_64_32, 32 }, { R_X86_64_32S, 32 }, { R_X86_64_64, 64 }),
	.kernel_symbol = "entry_SYSCALL_64",
	.kaslr_unit = 2 * MIB,
	.has_go_frame_pointers = true,
	.has_stack_sources = true,
	.compat_futex_numbers = { 240, SYSTEM_CALL_FUTEX_TIME64 },
	.register_alias = register_alias,
	.shortest_instruction = 1,
	.objdump = { "x86_64-linux-gnu-objdump" },
	.assembly = IF_ANNOTATING(&assembly),
};

const struct arch arch_i386 = {
	.name = "i386",
	.alias = "i[456]86*",
	.elf_machine = EM_386,
	.word_size = 4,
	.register_names = register_names,
	.register_count = I386_REGISTER_COUNT,
	.unwind_register_mask = 0xfff,
	.abi = &abi_32,
	.plt = { decode_stub, R_386_IRELATIVE, 8, BASE_GOT_OR_GOT_PLT },
	.relocations = RELOCATIONS({ R_386_32, 32 }),
	.kernel_symbol = "entry_INT80_32",
	.kaslr_unit = 8 * KIB,
	.probe_registers = { X86_SP, 1, "$stack" }, /* %sp is something else before Linux 5.3 */
	.register_alias = register_alias,
	.shortest_instruction = 1,
	.objdump = { "i686-linux-gnu-objdump" },
	.assembly = IF_ANNOTATING(&assembly),
};
