/* One descriptor for each target. Every target is always compiled in. */
#pragma once

#include "base/types.h"

struct unwind_abi;

struct arch {
	const char *name; /* "x86_64", "i386", "arm", "arm64", "ppc64", "ppc", "s390x", "riscv64" */
	u16 elf_machine;
	u8 word_size;
	/* What its 32-bit tasks run as; NULL if there are none. */
	const struct arch *compat;

	/* By perf's register index, as `script -F uregs` prints them; NULL in gaps. */
	const char *const *register_names;
	u8 register_count;
	/* The registers that a recorder asks for, as sample_regs_user, so that stacks unwind. */
	u64 unwind_register_mask;
	/* NULL if its stacks cannot be unwound. */
	const struct unwind_abi *abi;
};

extern const struct arch arch_x86_64, arch_i386, arch_arm, arch_arm64, arch_ppc64, arch_ppc,
	arch_s390x, arch_riscv64;

/* By `uname -m`. NULL if unknown. */
const struct arch *arch_by_name(const char *machine);
const struct arch *arch_by_elf_machine(u16 machine, bool is_64_bit);
