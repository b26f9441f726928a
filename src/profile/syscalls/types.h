/* What each number of a system call stands for: its name, and how to read its arguments. */
#pragma once

#include "arch/syscalls/abis.h"
#include "arch/syscalls/named_numbers.h"
#include "base/arena.h"
#include "base/map.h"
#include "base/vec.h"

#define SYSCALL_ARGUMENTS 6

enum argument_form {
	ARGUMENT_UNSIGNED,
	ARGUMENT_SIGNED,
	ARGUMENT_HEX,
	ARGUMENT_PATH,
	ARGUMENT_DESCRIPTOR,
	ARGUMENT_FOLDER, /* a descriptor, or AT_FDCWD */
	ARGUMENT_CONSTANTS
};

typedef VEC(struct named_number) constant_list;

struct syscall_argument {
	const char *label; /* with ": " */
	u8 label_size;
	u8 form;  /* enum argument_form */
	u8 place; /* its first register */
	u8 size;  /* in bytes. It has two registers if this is more than one holds */
	bool shows_zero;
	/* The bits in `choice_mask` are one of `choices`, and the others `flags`. */
	u32 choice_mask;
	const constant_list *choices, *flags;
	/* It has no meaning unless the argument before has some of these bits, or none of those. */
	u32 needs_bits, needs_no_bits;
};

enum syscall_role {
	ROLE_NONE,
	ROLE_RETURNS_ADDRESS,
	ROLE_NEVER_RETURNS,
	ROLE_EXECUTES, /* these two return under another number */
	ROLE_RESTORES,
	ROLE_OPENS,
	ROLE_MAKES_DESCRIPTOR, /* without a path */
	ROLE_DUPLICATES,
	ROLE_CONTROLS, /* fcntl */
	ROLE_CLOSES,
	ROLE_CLOSES_RANGE,
	ROLE_CLONES,
	ROLE_UNSHARES
};

struct syscall_type {
	const char *name; /* "syscall_N" if the number is unknown */
	u32 index;        /* dense, in order of appearance */
	u32 number;
	const struct syscall_abi *abi;
	const constant_list *errors;
	bool big_endian, has_paths, has_descriptors;
	u8 role; /* enum syscall_role */
	u8 argument_count;
	struct syscall_argument arguments[SYSCALL_ARGUMENTS];
	const char *descriptor_kind;     /* with ROLE_MAKES_DESCRIPTOR, such as "socket" */
	u32 close_on_exec, unnamed_file; /* its ABI's O_CLOEXEC and O_TMPFILE */
};

/* Zeroed at first, but for the kernel. One thread may add while others use the types. */
struct syscall_types {
	const struct arch *kernel;
	bool big_endian;
	struct map by_number, constants;
	u32 count;
	struct arena arena;
};

const struct syscall_type *syscall_type_of(struct syscall_types *types, bool is_32_bit_task,
					   u32 number);
void syscall_types_free(struct syscall_types *types);

/* The value of an argument, sign-extended if it is signed. */
static inline u64 syscall_argument_value(const struct syscall_type *type,
					 const struct syscall_argument *argument,
					 const u64 registers[SYSCALL_ARGUMENTS])
{
	const u64 *own = &registers[argument->place];
	unsigned unused_bits = 64 - 8u * argument->size;

	if (argument->size > type->abi->register_size)
		return own[!type->big_endian] << 32 | (u32)own[type->big_endian];
	if (argument->form == ARGUMENT_SIGNED || argument->form == ARGUMENT_DESCRIPTOR ||
	    argument->form == ARGUMENT_FOLDER)
		return (u64)((s64)(*own << unused_bits) >> unused_bits);
	return *own << unused_bits >> unused_bits;
}

/* NULL if it has none. */
const char *constant_name(const constant_list *constants, u64 value);
