/* What one object's files say about unwinding. Addresses are those of the ELF file. */
#pragma once

#include "arch/instruction.h"
#include "base/interner.h"
#include "base/once.h"
#include "base/shared_map.h"
#include "dwarf/exidx.h"
#include "unwind/bounds.h"
#include "unwind/go_frames.h"
#include "unwind/request.h"

struct cfi_source {
	struct once loaded;
	const struct elf_file *elf;
	struct cfi_table table;
};

/* Shared between threads; sections are read on first use. */
struct unwind_tables {
	const struct binary *binary;
	const struct elf_file *elf; /* the image, else the debug file, else NULL */
	struct warnings *warnings;
	struct cfi_source eh_frame, debug_frame;
	struct exidx_table exidx;
	struct bounds_table bounds;
	struct go_frames go;
	const struct elf_section *stub_sections[5]; /* any may be NULL; the first is .plt */
	u64 entry;                                  /* 0 if there is none */
	bool is_program;
	u64 text_address; /* of the image's first segment of code */
	struct bytes text;

	/* What cache.c has compiled so far. */
	struct shared_map rules;
	struct interner distinct_rules;
	/* For repair.c: by function, whether its code may build a frame. */
	struct shared_map frame_builders;
	pthread_mutex_t rules_lock; /* for adding to these three */
};

struct unwind_tables *unwind_tables_new(const struct binary *binary, struct warnings *warnings);
void unwind_tables_free(struct unwind_tables *tables);

enum cfi_kind {
	CFI_EH_FRAME,
	CFI_DEBUG_FRAME
};

/* A place where a frame can be. */
struct code_site {
	const struct arch *arch; /* the task's */
	const char *mapping_name;
	struct unwind_tables *tables; /* may be NULL */
	u64 file_offset;
	bool is_return;
	bool thumb; /* known only for a return address */
	struct generated_rules generated;
};

/* The range of code that an FDE describes. */
struct function_range {
	u64 start, end;
	bool is_blank; /* the FDE adds nothing to its CIE */
};

/* These make a warning of malformed tables, and then give false. */
bool tables_cfi_row(struct unwind_tables *tables, enum cfi_kind kind, const struct unwind_abi *abi,
		    u64 address, struct cfi_row *row, struct function_range *function);
bool tables_exidx_row(struct unwind_tables *tables, u64 address, struct cfi_row *row);
/* How far code that starts at `start` can reach by the unwind entries; else UINT64_MAX. */
u64 tables_function_end(struct unwind_tables *tables, u64 start);

/* No code without the image. Within a segment, at least this many bytes behind can be read. */
#define LOOK_BEHIND 16
struct code_position tables_code(const struct unwind_tables *tables, u64 address);
/* The section of PLT stubs that `address` lies in, or NULL. */
const struct elf_section *tables_stub_section(const struct unwind_tables *tables, u64 address);
