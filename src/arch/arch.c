#include "arch/arch.h"

#include <elf.h>

#include "base/text.h"

/* Older C libraries have no name for it. */
#define MACHINE_LOONGARCH 258

static const char *const mips_registers[] = {
	"PC",  "$1",  "$2",  "$3",  "$4",  "$5",  "$6",  "$7",  "$8",  "$9",  "$10",
	"$11", "$12", "$13", "$14", "$15", "$16", "$17", "$18", "$19", "$20", "$21",
	"$22", "$23", "$24", "$25", NULL,  NULL,  "$28", "$29", "$30", "$31",
};

static const char *const loongarch_registers[] = {
	"PC",   "%r1",  "%r2",  "%r3",  "%r4",  "%r5",  "%r6",  "%r7",  "%r8",  "%r9",  "%r10",
	"%r11", "%r12", "%r13", "%r14", "%r15", "%r16", "%r17", "%r18", "%r19", "%r20", "%r21",
	"%r22", "%r23", "%r24", "%r25", "%r26", "%r27", "%r28", "%r29", "%r30", "%r31",
};

/* Recordings of these targets are read and named, but their stack copies are not unwound. */
static const struct arch arch_sparc = { .name = "sparc", .elf_machine = EM_SPARC, .word_size = 4 };

static const struct arch arch_sparc64 = {
	.name = "sparc64",
	.elf_machine = EM_SPARCV9,
	.word_size = 8,
	.compat = &arch_sparc,
};

static const struct arch arch_mips = {
	.name = "mips",
	.elf_machine = EM_MIPS,
	.word_size = 4,
	.register_names = mips_registers,
	.register_count = ARRAY_SIZE(mips_registers),
};

static const struct arch arch_mips64 = {
	.name = "mips64",
	.elf_machine = EM_MIPS,
	.word_size = 8,
	.compat = &arch_mips,
	.register_names = mips_registers,
	.register_count = ARRAY_SIZE(mips_registers),
};

static const struct arch arch_loongarch64 = {
	.name = "loongarch64",
	.elf_machine = MACHINE_LOONGARCH,
	.word_size = 8,
	.register_names = loongarch_registers,
	.register_count = ARRAY_SIZE(loongarch_registers),
};

/* The first match counts, so a name comes before those that are a prefix of it. */
static const struct {
	const char *prefix;
	const struct arch *arch;
} spellings[] = {
	{ "x86_64", &arch_x86_64 },   { "amd64", &arch_x86_64 },
	{ "i386", &arch_i386 },       { "i486", &arch_i386 },
	{ "i586", &arch_i386 },       { "i686", &arch_i386 },
	{ "aarch64", &arch_arm64 },   { "arm64", &arch_arm64 },
	{ "arm", &arch_arm },         { "ppc64", &arch_ppc64 },
	{ "powerpc64", &arch_ppc64 }, { "ppc", &arch_ppc },
	{ "powerpc", &arch_ppc },     { "s390x", &arch_s390x },
	{ "riscv64", &arch_riscv64 }, { "sparc64", &arch_sparc64 },
	{ "sparc", &arch_sparc },     { "mips64", &arch_mips64 },
	{ "mips", &arch_mips },       { "loongarch", &arch_loongarch64 },
};

const struct arch *arch_by_name(const char *machine)
{
	for (size_t i = 0; machine && i < ARRAY_SIZE(spellings); i++) {
		if (starts_with(machine, spellings[i].prefix))
			return spellings[i].arch;
	}
	return NULL;
}

const struct arch *arch_by_elf_machine(u16 machine, bool is_64_bit)
{
	/* x32 programs are 32-bit files that run with all the registers of x86-64. */
	if (machine == EM_X86_64)
		return &arch_x86_64;
	if (machine == EM_SPARC32PLUS)
		return &arch_sparc;
	for (size_t i = 0; i < ARRAY_SIZE(spellings); i++) {
		const struct arch *arch = spellings[i].arch;

		if (arch->elf_machine == machine && (arch->word_size == 8) == is_64_bit)
			return arch;
	}
	return NULL;
}
