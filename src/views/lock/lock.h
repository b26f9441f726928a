/* `afar lock contention`: a sorted lock_table as text. */
#pragma once

#include "views/lock/contention.h"

struct contention_style {
	unsigned entries; /* the most rows in each section; 0 for all */
	bool verbose;     /* every stack, of kernel locks too */
};

void contention_print(const struct lock_table *table, const struct contention_options *options,
		      const struct contention_style *style, struct buffer *out);
