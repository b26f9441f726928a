/* The ways in which tasks make system calls. */
#pragma once

#include "arch/arch.h"
#include "arch/syscalls/numbers.h"

struct syscall_abi {
	const struct arch *arch;
	const struct abi_numbers *numbers;
	u8 register_size;
	bool aligns_pairs;       /* a 64-bit argument in two registers starts in an even one */
	bool swaps_socket_types; /* SOCK_STREAM is 2, and SOCK_DGRAM 1 */
	/* If not 0, a call's number tells that it is of this ABI, whatever its task is. */
	u32 first_number;
	/* Those that differ from the usual, as in profile/syscalls/signatures.h. May be NULL. */
	const char *const *signatures;
};

/* NULL if there is no table for that kernel. */
const struct syscall_abi *syscall_abi_of(const struct arch *kernel, bool is_32_bit_task,
					 u64 number);

/*
 * The lists of calls that this machine's kernel may serve, with NULL after the last. Unlike
 * syscall_abi_of(), it brings no other machine's tables into a board build.
 */
extern const char *const native_syscall_lists[];
