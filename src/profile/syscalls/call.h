/* One system call, and its text. Thread-safe. */
#pragma once

#include "base/buffer.h"
#include "profile/syscalls/types.h"

struct syscall {
	const struct syscall_type *type; /* lasts as long as the tracker */
	u64 registers[SYSCALL_ARGUMENTS];
	s64 result;
	/* Paths, and the names of descriptors: each is its argument's index, text and a NUL. */
	struct bytes texts;
};

#define LARGEST_ERRNO 4095
#define CURRENT_FOLDER (-100) /* AT_FDCWD */

static inline bool syscall_result_is_error(s64 result)
{
	return result < 0 && result >= -LARGEST_ERRNO;
}

static inline bool syscall_has_failed(const struct syscall *call)
{
	return syscall_result_is_error(call->result);
}

/* The path or the descriptor's name of that argument; NULL if it is unknown. */
const char *syscall_text(const struct syscall *call, unsigned argument);

/* `openat(dfd: CWD, filename: "/etc/hosts", flags: RDONLY)`, safe for a terminal. */
void syscall_print(const struct syscall *call, struct buffer *out);
/* `3`, or `-1 ENOENT (No such file or directory)` */
void syscall_print_result(const struct syscall *call, struct buffer *out);
/* `ENOENT`, by the numbers of the call's own ABI. */
void syscall_print_error(const struct syscall_type *type, u32 error, struct buffer *out);
