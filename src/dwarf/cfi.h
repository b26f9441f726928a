/* Call frame information: .eh_frame and .debug_frame. Addresses are those of the ELF file. */
#pragma once

#include "arch/abi.h"
#include "base/error.h"
#include "base/vec.h"

enum rule_kind {
	RULE_SAME,
	RULE_UNDEFINED,
	RULE_CFA,          /* the value is CFA + offset */
	RULE_AT_CFA,       /* it is saved at that address */
	RULE_REGISTER,     /* the value is base + offset */
	RULE_AT_REGISTER,  /* it is saved at that address */
	RULE_EXPRESSION,   /* the value is what the expression gives */
	RULE_AT_EXPRESSION /* it is saved at that address */
};

/* How to get a value of the caller's. */
struct register_rule {
	const u8 *expression;
	s32 offset;
	u16 expression_size;
	u8 kind;
	u8 base;
};

/* The rules at one address, whichever source they come from. Registers go by perf's index. */
struct cfi_row {
	struct register_rule cfa;
	u8 return_register;
	bool is_signal_frame;
	u64 described; /* the other registers keep their values, and their rules are not set */
	struct register_rule registers[MAX_REGISTERS];
};

static inline void cfi_row_set(struct cfi_row *row, u8 index, struct register_rule rule)
{
	if (index == NO_REGISTER)
		return;
	row->registers[index] = rule;
	row->described = (row->described & ~BIT(index)) | (rule.kind == RULE_SAME ? 0 : BIT(index));
}

static inline struct register_rule cfi_row_get(const struct cfi_row *row, u8 index)
{
	if (index == NO_REGISTER || !(row->described & BIT(index)))
		return (struct register_rule){ .kind = RULE_SAME };
	return row->registers[index];
}

struct cfi_section {
	struct bytes bytes;
	u64 address;
	bool is_debug_frame, big_endian;
	u8 address_size;
};

struct cfi_index_entry {
	u64 start, offset;
};

/* Once `section` is set, either of the two index functions makes it ready, for any thread. */
struct cfi_table {
	struct cfi_section section;
	struct bytes search_table; /* that of .eh_frame_hdr */
	u64 search_base;
	VEC(struct cfi_index_entry) index; /* where there is no such table */
};

struct cie {
	struct bytes instructions;
	u64 code_alignment, return_column;
	s64 data_alignment;
	u8 pointer_encoding, address_size;
	bool has_augmentation_data, is_signal_frame;
};

struct fde {
	const struct cfi_section *section;
	struct cie cie;
	u64 start, end;
	struct bytes instructions;
};

/*
 * Reads .eh_frame_hdr, which `header` describes, for the address of .eh_frame. Gives `table` its
 * search table, if there is one in the usual encoding.
 */
bool cfi_index_from_header(struct cfi_table *table, const struct cfi_section *header,
			   u64 *frames_address);
/* Reads the whole section. After an error, the entries that were sound can still be found. */
struct error *cfi_index_by_scanning(struct cfi_table *table);

enum cfi_result {
	CFI_FOUND,
	CFI_ABSENT,
	CFI_MALFORMED
};

enum cfi_result cfi_find(const struct cfi_table *table, u64 address, struct fde *fde);
/* The start of the first FDE above `address`, or UINT64_MAX. */
u64 cfi_next_start(const struct cfi_table *table, u64 address);
/* Whether its instructions are only padding. */
bool fde_is_blank(const struct fde *fde);
/* False if the instructions are malformed. */
bool cfi_row_at(const struct fde *fde, const struct unwind_abi *abi, u64 address,
		struct cfi_row *row);

struct cursor;

/* A pointer in one of the DW_EH_PE encodings. The cursor lies within the section. */
u64 cfi_read_pointer(struct cursor *cursor, const struct cfi_section *section, u8 encoding,
		     u8 address_size);
