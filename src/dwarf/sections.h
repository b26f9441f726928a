/* The debug sections of one file, each unpacked when it is first read. Thread-safe. */
#pragma once

#include "base/cursor.h"
#include "base/once.h"
#include "base/warnings.h"
#include "elf/elf.h"

enum section_id {
	SECTION_INFO,
	SECTION_ABBREV,
	SECTION_LINE,
	SECTION_LINE_STR,
	SECTION_STR,
	SECTION_STR_OFFSETS,
	SECTION_ADDR,
	SECTION_RANGES,
	SECTION_RNGLISTS,
	SECTION_LOC,
	SECTION_LOCLISTS,
	SECTION_ARANGES,
	SECTION_CU_INDEX,
	SECTION_SUP,
	SECTION_ALTLINK,
	SECTION_COUNT
};

struct section_content {
	struct once loaded;
	struct bytes bytes;
	u64 start; /* of `bytes` in the ELF section, for messages */
};

/* Set the first group of members and zero the rest. Needs no freeing. */
struct sections {
	const struct elf_file *elf;
	struct warnings *warnings;
	bool is_split;          /* a .dwo or .dwp file */
	bool is_read_sparsely;  /* only where some addresses lead */
	struct sections *whole; /* if this is one unit's view of such a file */

	struct section_content content[SECTION_COUNT];
	atomic_size_t bytes_loaded, bytes_decoded;
	atomic_bool complained;
};

/* No bytes if the section is absent or cannot be unpacked. */
struct bytes sections_get(struct sections *sections, enum section_id id);
/* Limits a view, before its first use, to a part of a section. False if there is no such part. */
bool sections_narrow(struct sections *view, enum section_id id, u64 offset, u64 size);
/*
 * For a sweep that reads a little here and there, each time mapping many pages. Now and then gives
 * back those from `*released` up to `offset`, and moves `*released` on.
 */
void sections_release_behind(struct sections *sections, enum section_id id, u64 *released,
			     u64 offset);
/* Before a long stretch is read: where the kernel does not read ahead, this has it fetched. */
void sections_announce(struct sections *sections, enum section_id id, u64 offset, u64 size);
/* NULL, with a complaint, if `offset` is outside the section. */
const char *sections_string(struct sections *sections, enum section_id id, u64 offset);

/* Warns of the first fault that is found in a file, and of no later one. */
void sections_complain(struct sections *sections, enum section_id id, u64 offset,
		       const char *format, ...) PRINTF_LIKE(4, 5);

/*
 * One pass over a table of unknown length. Tables can be made to overlap, so that a small file
 * would take quadratic time. Passes are therefore counted, and once they add up to many times the
 * size of the sections, each further one starts with a failed cursor.
 */
struct section_reader {
	struct cursor cursor; /* its offsets are those of the section */
	struct sections *sections;
	enum section_id id;
	u64 start;
};

struct section_reader section_reader_begin(struct sections *sections, enum section_id id,
					   u64 offset);
/* Starts the count anew, for a caller that reads the same tables again on purpose. */
void sections_forget_passes(struct sections *sections);
/* Reads an initial length and ends the cursor there. Gives the size of offsets: 4 or 8. */
u8 section_reader_enter_contribution(struct section_reader *reader);
/* Complains about the place where the cursor is, and fails it. */
#define section_reader_fail(reader, ...)                                                       \
	(sections_complain((reader)->sections, (reader)->id, cursor_offset(&(reader)->cursor), \
			   __VA_ARGS__),                                                       \
	 cursor_fail(&(reader)->cursor))
/* False, with a complaint that names `what` was being read, if the cursor has failed. */
bool section_reader_end(struct section_reader *reader, const char *what);
