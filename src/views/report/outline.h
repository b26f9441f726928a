/* The rows of a table in the order in which they are shown: as a list, or nested key by key. */
#pragma once

#include "views/report/table.h"

struct outline_entry {
	const struct row *row; /* above the last level: the sums of all rows below it */
	u32 level;
	bool hides_all_below; /* it has rows below it, but none reaches the percent limit */
};

struct outline {
	VEC(struct outline_entry) entries; /* only those that reach the percent limit */
	struct arena arena;
};

void outline_list(struct outline *outline, const struct table *table);
/* One level for each of `keys`, of which there is at least one. Rows must not count children. */
void outline_nest(struct outline *outline, const struct table *table, const key_list *keys);
void outline_free(struct outline *outline);
