/* The units of one file's .debug_info, found only when needed. Thread-safe. */
#pragma once

#include "dwarf/abbreviations.h"
#include "dwarf/companion.h"

struct unit {
	u64 offset, root_offset, end;
	struct dwarf_file *file;
	struct encoding encoding;
	u8 type;
	u64 abbreviations_offset;
	u64 dwo_id;

	/* The rest is set by unit_open(). */
	struct once opened;
	bool is_readable;
	const struct abbreviation_table *abbreviations;
	u64 base_address;
	u64 str_offsets_base, addr_base, rnglists_base, ranges_base;
};

/* Units that follow one another from a place where one is known to start. */
struct unit_run {
	u64 offset;
	struct once walked;
	VEC(struct unit) units;
};

/* Which addresses in a program's DWARF are those of real code. */
struct code_rules {
	u64 lowest_address; /* linkers move the code that they drop to address 0 */
	u64 address_mask;   /* clears the Thumb bit */
};

struct code_rules code_rules_of(const struct elf_file *elf);

struct companion_finder {
	companion_opener *open; /* may be NULL */
	void *context;
};

struct dwarf_file {
	struct sections sections;
	struct code_rules code;
	struct companion_finder finder;
	const struct unit *skeleton; /* in a split file: the unit that holds its addresses */

	struct abbreviation_cache abbreviations;
	VEC(struct unit_run) runs;
	struct once supplement_sought;
	struct dwarf_file *supplement;
};

struct dwarf_file *dwarf_file_new(const struct elf_file *elf, struct warnings *warnings);
void dwarf_file_free(struct dwarf_file *file);

/*
 * Says that a unit starts at `offset`, so that finding it touches none of the units before it.
 * Only before the first look-up, and in rising order.
 */
void dwarf_file_add_landmark(struct dwarf_file *file, u64 offset);
/* The run with its units, which are not yet open. */
struct unit_run *dwarf_file_run(struct dwarf_file *file, size_t index);
