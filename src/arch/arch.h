/*
 * One descriptor for each target. Every target is always compiled in, and code outside this folder
 * asks a descriptor and never tests which one it is.
 */
#pragma once

#include <elf.h>

#include "base/cursor.h"

/* A relocation that compilers put in the debug sections of kernel modules. */
struct relocation_rule {
	u16 type;
	u8 bits;
	enum {
		RELOCATION_SET,
		RELOCATION_ADD,
		RELOCATION_SUBTRACT
	} operation;
};

#define ULEB128_BITS 0
#define RELOCATIONS(...) ((const struct relocation_rule[]){ __VA_ARGS__, { 0 } })

struct stub;

struct plt_layout {
	/* Moves `code` past the instructions that it recognised. */
	bool (*decode)(struct stub *stub, struct cursor *code);
	u16 irelative; /* the type of relocation that calls a resolver */
	u8 alignment;  /* stubs start at multiples of this */
	enum {
		BASE_GOT,
		BASE_GOT_OR_GOT_PLT,
		BASE_TOC
	} base;          /* of a stub's `got_pointer` */
	bool is_in_text; /* the linker puts stubs among the functions */
};

/* What the kernel's frame-pointer chain is worth in user code. */
enum chain_quirk {
	CHAIN_PLAIN,
	CHAIN_LACKS_LEAF_CALLER, /* which is only in the link register */
	CHAIN_HAS_LINK_REGISTER, /* as well as the slot that it is saved in */
	CHAIN_SELDOM_WORKS
};

/*
 * To add a target, write its descriptor in a file of its own, and name it in EACH_ARCH. Members
 * that do not apply stay zero. Only the first group is needed; each other one gives a feature:
 *
 *   1. Identity and registers: reading recordings. Set `compat` if it runs 32-bit tasks.
 *   2. `abi`, as arch/abi.h says: unwinding. Probe arguments need its register numbers too.
 *   3. ELF: names for PLT stubs, and lines in kernel modules.
 *   4. Kernel: refusing a foreign kallsyms, whole stacks under -g, and `lock` on 32-bit tasks.
 *   5. Probes: the kernel's and the assembler's names for registers.
 *   6. Machine code: `annotate`, `test`, and refusing a probe inside an instruction.
 */
struct arch {
	const char *name, *alias; /* `uname -m` starts with the name, or fits the alias as a glob */
	u16 elf_machine;
	u8 word_size;
	/* What its 32-bit tasks run as; NULL if there are none. */
	const struct arch *compat;
	/* By perf's register index, as `script -F uregs` prints them; NULL in gaps. */
	const char *const *register_names;
	u8 register_count;

	/* The registers that a recorder asks for, as sample_regs_user, so that stacks unwind. */
	u64 unwind_register_mask;
	const struct unwind_abi *abi;

	/* ELF */
	struct plt_layout plt;
	const struct relocation_rule *relocations;
	u32 attributes_section;        /* the type of a section that lists a file's extensions */
	const char *mapping_symbol;    /* that starts code among data */
	u8 thumb_symbol_mark;          /* in st_other; with its top bit, a value need not be odd */
	bool has_exidx;                /* ARM's unwind index */
	bool has_function_descriptors; /* in .opd, unless the file is of the second ABI */
	bool has_local_entries;        /* st_other tells how far into a function */
	bool has_wide_hash_table;      /* DT_HASH has entries of a whole word */
	bool has_three_relocation_types; /* a byte each, after a symbol of 32 bits */

	/* Kernel */
	const char *kernel_symbol; /* in its kernels, and in no others */
	u32 kaslr_unit;            /* with `kernel_symbol`; 0 if the kernel never moves */
	enum chain_quirk chain;
	bool has_go_frame_pointers;
	bool has_stack_sources;      /* see runtimes/stack_source.h */
	bool may_keep_module_init;   /* .init sections can stay with the rest */
	bool has_module_stubs_first; /* before .text, in a table of unknown size */
	u16 compat_futex_numbers[6]; /* of 32-bit tasks, that only raw_syscalls:* shows */
	/* No two ABIs share a number, and syscalls:* is faulty, so that list is of all tasks. */
	bool has_only_raw_calls;

	/* Probes */
	struct {
		u8 first, count;
		const char *prefix; /* in place of "%". With a "$" it is the whole name. */
	} probe_registers; /* that the kernel spells otherwise, or without a prefix cannot fetch */
	const char *const *probe_register_names; /* if the kernel has others for all */
	/* From an assembler's name to one of `register_names`. It may write to `name`. */
	const char *(*register_alias)(char *name);
	bool numbers_are_registers;    /* in its assembly, where a constant starts with "i" */
	bool registers_have_dollars;   /* which elsewhere mark constants */
	const char *user_return_value; /* in place of $retval, where uprobes get that wrong */
	bool lacks_compat_uprobes, lacks_probed_program_counter;

	/* Machine code */
	u8 shortest_instruction;                   /* 0 if all have 4 bytes */
	size_t (*instruction_size)(u8 first_byte); /* if they vary, and `abi` has no decoder */
	bool has_little_endian_code;               /* whatever its data is */
	u32 little_endian_code_flag;               /* or in files with this in e_flags */
	u32 usual_elf_flags; /* tell objdump the instruction set of code without a file */
	bool has_auipc;      /* so a pair of instructions makes an address */
	bool has_delay_slots;
	/* Where most code has no unwind tables, tracing goes further; see unwind/trace.h. */
	bool traces_prologues;
	u32 scratch_registers;  /* that a call need not keep, if its decoder follows constants */
	const char *objdump[2]; /* for little and for big endian */
	const struct assembly_syntax *assembly; /* only in builds with `annotate` */
};

/* The first whose name fits counts, so arm64 comes before arm. */
/* clang-format off */
#define EACH_ARCH(F) F(x86_64) F(i386) F(arm64) F(arm) F(ppc64) F(ppc) F(s390x) F(riscv64) \
	F(sparc64) F(sparc) F(mips64) F(mips) F(loongarch64)
/* clang-format on */
#define DECLARE_ARCH(name) extern const struct arch arch_##name;
EACH_ARCH(DECLARE_ARCH)

/* Ends with NULL. */
extern const struct arch *const architectures[];

/* By `uname -m`. NULL if unknown. */
const struct arch *arch_by_name(const char *machine);
const struct arch *arch_by_elf_machine(u16 machine, bool is_64_bit);
/* Where the code at `address` starts: without the Thumb bit. */
u64 arch_code_address(const struct arch *arch, u64 address);
bool arch_has_big_endian_code(const struct arch *arch, bool big_endian, u32 elf_flags);
