/* The cells of a report's table. */
#pragma once

#include "views/report/table.h"

#define RED_FROM_PERCENT 5.0
#define GREEN_ABOVE_PERCENT 0.5

struct report_style {
	const char *separator; /* between columns, instead of two spaces; or NULL */
	VEC(u32) widths;       /* of the first columns; 0 fits a column to its content */
	u32 most_rows;         /* of each table; 0 for all */
	bool quiet;            /* no comment lines */
	bool verbose;          /* each symbol's address */
	bool colour, nanoseconds, hierarchy;
};

struct column {
	const struct key *key;
	const char *heading;
	u32 width;
	u32 sum_width; /* of each event's figure, if it shows sums */
	bool is_last;
};

/* One table, ready to be printed from any thread. */
struct layout {
	const struct table *table;
	const struct report_style *style;
	VEC(struct column) columns;
	VEC(const struct column *) levels; /* of a hierarchy; else none */
	struct map process_names;          /* by pid */
};

void layout_init(struct layout *layout, const struct table *table,
		 const struct report_style *style);
void layout_free(struct layout *layout);

void print_column_heading(const struct column *column, struct buffer *out);
void print_cell(const struct layout *layout, const struct column *column, const struct row *row,
		struct buffer *out);

/* "%*.2f%%", with the per cent sign counted in `width`. */
void print_percent(double percent, unsigned width, bool colour, struct buffer *out);
/* Makes a dot of each first character of `separator` in what was added since `start`. */
void replace_separator(struct buffer *out, size_t start, const char *separator);

static inline bool column_shows_sums(const struct column *column)
{
	return column->key->type->source == SOURCE_SUM;
}
