/* The folders and files that the header of a line table lists. */
#pragma once

#include "dwarf/die.h"

struct line_file {
	struct value name;
	u64 folder;
	const u8 *md5;      /* or NULL */
	char *_Atomic path; /* joined on first use */
};

typedef VEC(struct line_file) line_file_list;

/* Both lists are indexed as the table's version does it. */
struct line_files {
	const struct unit *unit;
	struct value comp_dir; /* zeroed if the unit has none */
	line_file_list folders, files;
};

void line_files_read(struct line_files *list, struct section_reader *reader,
		     struct encoding encoding);
/* Reads one file in the form that was used before DWARF 5. False at the end of the list. */
bool line_files_read_old_entry(struct line_files *list, struct cursor *cursor);
void line_files_free(struct line_files *list);

/* The whole path of a file, or NULL. Thread-safe. */
const char *line_files_path(const struct line_files *list, u64 index);
/* The 16 bytes of its checksum, or NULL. */
const u8 *line_files_md5(const struct line_files *list, u64 index);
