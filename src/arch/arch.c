#include "arch/arch.h"

#include "arch/abi.h"
#include "base/text.h"
#include "base/wildcard.h"

/* Older C libraries have no name for it. */
#define MACHINE_LOONGARCH 258

static const char *const loongarch_registers[] = {
	"PC",   "%r1",  "%r2",  "%r3",  "%r4",  "%r5",  "%r6",  "%r7",  "%r8",  "%r9",  "%r10",
	"%r11", "%r12", "%r13", "%r14", "%r15", "%r16", "%r17", "%r18", "%r19", "%r20", "%r21",
	"%r22", "%r23", "%r24", "%r25", "%r26", "%r27", "%r28", "%r29", "%r30", "%r31",
};

/* Recordings of these targets are read and named, but their stack copies are not unwound. */
const struct arch arch_sparc = { .name = "sparc", .elf_machine = EM_SPARC, .word_size = 4 };

const struct arch arch_sparc64 = {
	.name = "sparc64",
	.elf_machine = EM_SPARCV9,
	.word_size = 8,
	.compat = &arch_sparc,
};

const struct arch arch_loongarch64 = {
	.name = "loongarch64",
	.elf_machine = MACHINE_LOONGARCH,
	.word_size = 8,
	.register_names = loongarch_registers,
	.register_count = ARRAY_SIZE(loongarch_registers),
	.alias = "loongarch*",
};

#define LIST_ARCH(name) &arch_##name,
const struct arch *const architectures[] = { EACH_ARCH(LIST_ARCH) NULL };

const struct arch *arch_by_name(const char *machine)
{
	for (const struct arch *const *arch = architectures; machine && *arch; arch++)
		if (starts_with(machine, (*arch)->name) ||
		    wildcard_matches((*arch)->alias ?: (*arch)->name, machine))
			return *arch;
	return NULL;
}

const struct arch *arch_by_elf_machine(u16 machine, bool is_64_bit)
{
	/* x32 programs are 32-bit files that run with all the registers of x86-64. */
	if (machine == EM_X86_64)
		return &arch_x86_64;
	if (machine == EM_SPARC32PLUS)
		return &arch_sparc;
	for (const struct arch *const *arch = architectures; *arch; arch++)
		if ((*arch)->elf_machine == machine && ((*arch)->word_size == 8) == is_64_bit)
			return *arch;
	return NULL;
}

u64 arch_code_address(const struct arch *arch, u64 address)
{
	return address & ~(u64)(arch->abi && arch->abi->has_thumb_bit);
}

bool arch_has_big_endian_code(const struct arch *arch, bool big_endian, u32 elf_flags)
{
	return big_endian && !arch->has_little_endian_code &&
	       !(elf_flags & arch->little_endian_code_flag);
}
