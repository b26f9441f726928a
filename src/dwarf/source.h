/* From an ELF address to its source line and the calls inlined there. Thread-safe. */
#pragma once

#include "base/warnings.h"
#include "dwarf/companion.h"

/* Strings live until source_index_free(). */
struct source_frame {
	const char *function; /* the linkage name if there is one, else the plain one; or NULL */
	const char *file;     /* joined with its folder and DW_AT_comp_dir; or NULL */
	const u8 *md5; /* the 16 bytes of the file's checksum, where DWARF 5 has one; or NULL */
	u32 line;      /* 0 if unknown */
};

struct source_index;

/* Cheap: nothing is read yet. NULL if `elf` has no DWARF. Malformed parts become warnings. */
struct source_index *source_index_new(const struct elf_file *elf, companion_opener *open_companion,
				      void *context, struct warnings *warnings);
void source_index_free(struct source_index *index);
/*
 * Where `elf` is a separate debug file, names the program itself, beside which its .dwp and .dwo
 * files are also sought. Optional, and only before the first look-up.
 */
void source_index_set_image(struct source_index *index, const struct elf_file *image);

/*
 * Does the slow work that look-ups would otherwise wait for, such as unpacking sections. Each
 * step below SOURCE_PREPARE_STEPS can run on a thread of its own; the longest comes first.
 * source_index_line() gains only from those below SOURCE_PREPARE_LINE_STEPS.
 */
#define SOURCE_PREPARE_STEPS 3
#define SOURCE_PREPARE_LINE_STEPS 2
void source_index_prepare(struct source_index *index, unsigned step);

/*
 * Fills in at most `limit` frames, innermost first, and says how many. The first has the line of
 * `address` itself, each further one the line of the inlined call. The last is the function that
 * was not inlined, even where `limit` leaves out the calls nearest to it.
 */
size_t source_index_frames(struct source_index *index, u64 address, struct source_frame *frames,
			   size_t limit);
/* The file and line of `address` alone, which needs no function to be read. */
bool source_index_line(struct source_index *index, u64 address, struct source_frame *place);
