/* One unit's line program, run once into rows. */
#pragma once

#include "dwarf/line_files.h"
#include "dwarf/range_map.h"

/* Holds until the next row's address. */
struct line_row {
	u64 address;
	u32 file, line;
};

struct line_sequence {
	size_t first_row, row_count;
};

/* Zeroed when empty. */
struct line_table {
	/* Set before reading, to get every row that starts a statement, and no others. */
	bool lists_statements;
	struct line_files files;
	VEC(struct line_row) rows;
	VEC(u32) views; /* with `lists_statements`: how many rows came before each at its address */
	VEC(struct line_sequence) sequences;
	struct range_map by_address; /* into `sequences` */
};

/* A malformed table keeps the sequences that ended before the fault. */
void line_table_read(struct line_table *table, const struct unit *unit);
void line_table_free(struct line_table *table);

/* NULL if no sequence holds `address`. */
const struct line_row *line_table_find(const struct line_table *table, u64 address);
