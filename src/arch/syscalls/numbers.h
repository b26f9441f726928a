/*
 * The numbers of each ABI's system calls, errors and flags. A list is text, which needs no
 * relocations and little room: "0:read write 8:creat", where a name without a number has the next.
 */
#pragma once

#include "base/types.h"

struct abi_numbers {
	const char *calls, *errors, *signals, *mask_changes, *fcntl_commands, *seek_origins;
	const char *advice, *resources, *clocks, *futex_operations, *prctl_options;
	/* In these, a name for several bits comes before those of single bits. */
	const char *open_flags, *at_flags, *protections, *map_flags, *remap_flags, *clone_flags;
	const char *random_flags, *wait_flags;
};

/* clang-format off */
#define EACH_SYSCALL_ABI(F) F(x86_64) F(x32) F(i386) F(arm64) F(arm) F(ppc64) F(ppc) F(s390x) \
	F(riscv64) F(sparc64) F(sparc) F(mips_o32) F(mips_n32) F(mips_n64) F(loongarch64)
/* clang-format on */
#define DECLARE_NUMBERS(abi)             \
	extern const char abi##_calls[]; \
	extern const struct abi_numbers abi##_numbers;
EACH_SYSCALL_ABI(DECLARE_NUMBERS)
