/* Just the callers, or just the callees, of a row. */
#pragma once

#include "views/report/call_tree.h"

enum call_direction {
	CALLS_AS_QUERIED, /* the graph of the text report */
	CALLS_CALLEES,
	CALLS_CALLERS,
};

/* As call_tree_build(). The tree points into `arena`. Callees need a query with children. */
void row_calls_build(struct call_tree *tree, const struct table *table, const struct row *row,
		     enum call_direction direction, struct arena *arena);
