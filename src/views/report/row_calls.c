#include "views/report/row_calls.h"

static bool stands_for(const struct frame_key *node, const struct frame_key *row)
{
	return row->function || row->offset ? !frame_key_compare_functions(node, row)
					    : node->dso == row->dso;
}

/* The chain of a row's own sample is the whole stack, so the row must be sought in it. */
static u32 position_in(const struct table *table, const struct row *row, const u32 *frame_keys,
		       const struct chain *chain)
{
	for (u32 at = 0; !chain->start && frame_keys[at] != NO_FRAME_KEY; at++)
		if (stands_for(stack_table_key(table->tables->stack_table, frame_keys[at]),
			       row->frame_key))
			return at;
	return chain->start;
}

static const u32 *reversed_up_to(const u32 *frame_keys, u32 last, struct arena *arena)
{
	u32 *reversed = arena_alloc(arena, ((size_t)last + 2) * sizeof(*reversed));

	for (u32 i = 0; i <= last; i++)
		reversed[i] = frame_keys[last - i];
	reversed[last + 1] = NO_FRAME_KEY;
	return reversed;
}

void row_calls_build(struct call_tree *tree, const struct table *table, const struct row *row,
		     enum call_direction direction, struct arena *arena)
{
	if (direction == CALLS_AS_QUERIED) {
		call_tree_build(tree, table, row);
		return;
	}

	struct tables tables = *table->tables;
	struct table cut_table = *table;
	bool is_forward = (tables.query->options.graph.order == GRAPH_CALLER_FIRST) ==
			  (direction == CALLS_CALLEES);
	AUTO_FREE struct stack *stacks = xcalloc(row->chain_count, sizeof(*stacks));
	AUTO_FREE struct chain *chains = xcalloc(row->chain_count, sizeof(*chains));

	for (u32 i = 0; i < row->chain_count; i++) {
		struct stack stack = tables.stacks.items[row->chains[i].stack];
		u32 position = position_in(table, row, stack.frame_keys, &row->chains[i]);

		stack.frame_keys = is_forward ? stack.frame_keys + position
					      : reversed_up_to(stack.frame_keys, position, arena);
		stack.shared = 0;
		stacks[i] = stack;
		chains[i].stack = i;
	}
	tables.stacks.items = stacks;
	cut_table.tables = &tables;
	call_tree_build(tree, &cut_table,
			&(struct row){ .chains = chains, .chain_count = row->chain_count });
}
