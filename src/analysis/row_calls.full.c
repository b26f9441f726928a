#include "analysis/row_calls.h"

static bool stands_for(const struct site *node, const struct site *row)
{
	return row->function || row->offset ? !site_compare_functions(node, row)
					    : node->module == row->module;
}

/* The chain of a row's own sample is the whole stack, so the row must be sought in it. */
static u32 position_in(const struct table *table, const struct row *row, const u32 *sites,
		       const struct chain *chain)
{
	for (u32 at = 0; !chain->start && sites[at] != NO_SITE; at++)
		if (stands_for(sites_get(table->tables->sites, sites[at]), row->site))
			return at;
	return chain->start;
}

static const u32 *reversed_up_to(const u32 *sites, u32 last, struct arena *arena)
{
	u32 *reversed = arena_alloc(arena, ((size_t)last + 2) * sizeof(*reversed));

	for (u32 i = 0; i <= last; i++)
		reversed[i] = sites[last - i];
	reversed[last + 1] = NO_SITE;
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
		u32 position = position_in(table, row, stack.sites, &row->chains[i]);

		stack.sites = is_forward ? stack.sites + position
					 : reversed_up_to(stack.sites, position, arena);
		stack.shared = 0;
		stacks[i] = stack;
		chains[i].stack = i;
	}
	tables.stacks.items = stacks;
	cut_table.tables = &tables;
	call_tree_build(tree, &cut_table,
			&(struct row){ .chains = chains, .chain_count = row->chain_count });
}
