/*
 * Reads a running process, which is neither stopped nor written to. What comes back is untrusted,
 * and may be from the middle of a change.
 */
#pragma once

#include "base/buffer.h"
#include "runtimes/stack_source.h"

#define LARGEST_PROCESS_READ (4 * MIB)

/* All or nothing; on failure, with errno. */
bool process_read(const struct runtime_process *process, u64 address, void *data, size_t size);
/* A number of 1, 2, 4 or 8 bytes; 0 if it cannot be read. */
u64 process_number(const struct runtime_process *process, u64 address, unsigned size);
/* Replaces the content of `bytes`. The size is checked before any memory is set aside for it. */
bool process_read_bytes(const struct runtime_process *process, u64 address, u64 size,
			struct buffer *bytes);
/* False unless a NUL comes within `size` bytes. */
bool process_read_string(const struct runtime_process *process, u64 address, char *text,
			 size_t size);

/* Where a symbol of the runtime's file lies in the process; 0 if there is none. It is not quick. */
u64 process_symbol(const struct runtime_process *process, const char *name);
/* Its ELF address, and its `size` unless that is NULL. */
u64 runtime_file_symbol(const struct elf_file *elf, const char *name, u64 *size);
