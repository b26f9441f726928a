/* The rows of a table in the order in which they are shown: as a list, or nested key by key. */
#pragma once

#include "views/report/report_cell.h"

struct outline_entry {
	const struct row *row; /* above the last level: the sums of all rows below it */
	u32 level;
	bool hides_all_below; /* it has rows below it, but none reaches the percent limit */
};

struct outline {
	VEC(struct outline_entry) entries; /* only those that reach the percent limit */
	struct arena arena;
};

/* Nested if the layout has levels, and then rows must not count children. */
void outline_build(struct outline *outline, const struct layout *layout);
void outline_free(struct outline *outline);
