/* The call graph of one row, built when it is wanted and only as far as the threshold. */
#pragma once

#include "views/report/table.h"

/* A run of calls along which no stack ends or turns off. */
struct call_node {
	const u32 *frame_keys;
	u32 frame_key_count;
	u32 parent;
	/* Those that reach the threshold; heaviest first, unless the graph lists stacks. */
	u32 first_child, child_count;
	struct weight total;
	struct weight own; /* of the stacks that end here */

	/* While the tree is built: which of its bundles reach this node. */
	u32 begin, end;
};

/* Zeroed when empty. One tree can be built again and again, which saves allocations. */
struct call_tree {
	VEC(struct call_node) nodes; /* the first is the root, which has no frame keys */

	VEC(struct bundle) bundles;  /* of the unfinished nodes, in their order */
	VEC(struct bundle) leaving;  /* those of one node, from its end on */
	VEC(u32) child_of_frame_key; /* all zero between splits */
	VEC(u32) unfinished;
};

enum call_direction {
	CALLS_AS_QUERIED, /* the graph of the text report */
	CALLS_CALLEES,
	CALLS_CALLERS,
};

/* Trees of one table can be built on several threads at once. */
void call_tree_build(struct call_tree *tree, const struct table *table, const struct row *row);
/* Just the callers or callees. The tree points into `arena`. Callees need children queried. */
void row_calls_build(struct call_tree *tree, const struct table *table, const struct row *row,
		     enum call_direction direction, struct arena *arena);
/* Frees all but the nodes. */
void call_tree_trim(struct call_tree *tree);
void call_tree_free(struct call_tree *tree);
