/* Sums a slice of the distinct stacks into rows. Slices can be summed side by side. */
#pragma once

#include "views/report/table.h"

/* Where an event's sums go. */
struct seat {
	u32 table, member;
};

struct keyed_row {
	struct row *row;
	u32 frame_key;
};

/* Zeroed from `contexts` on at first. */
struct stack_slice {
	const struct tables *tables;
	const struct seat *seats; /* by event */
	size_t first, count;
	/* Its place in `tables->stacks`. The stacks just before and after that stay zeroed. */
	u32 first_listed;

	/*
	 * Stacks with equal tables and values share a context, in which a frame key is one row.
	 * Each is the table's index, then the values.
	 */
	struct interner contexts;
	VEC(struct keyed_row) rows; /* in order of their contexts */
	VEC(size_t) row_ends;       /* by context */
	struct arena arena;         /* what the rows and `tables->stacks` point to */
};

/* Also fills in its part of `tables->stacks`. Every row gets its chains, however light it is. */
void stack_slice_sum(struct stack_slice *slice);
/* Adds a row of another slice, which has the same context and frame key. */
void row_absorb(const struct table *table, struct row *row, const struct row *other);
