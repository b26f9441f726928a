#include "views/report/call_tree.h"

/* How many frame keys all of these stacks start with. They are known to share the first. */
static u32 common_length(const struct stack *stacks, size_t count)
{
	const u32 *first = stacks[0].frame_keys;
	u32 common = UINT32_MAX;

	for (size_t i = count > 1; i < count && common > 1; i++) {
		const u32 *frame_keys = stacks[i].frame_keys;
		u32 same = MAX(MIN(stacks[i].shared, common), 1);

		while (same < common && frame_keys[same] == first[same] &&
		       frame_keys[same] != NO_FRAME_KEY)
			same++;
		common = same;
	}
	return common;
}

/* What is left of a stack after `count` frame keys. */
static inline struct stack stack_from(struct stack stack, u32 count)
{
	stack.frame_keys += count;
	stack.shared -= MIN(stack.shared, count);
	return stack;
}

/* Appends a node for each frame key after `parent`; its `end` is the number of its stacks. */
static void add_children(struct call_tree *tree, u32 index)
{
	struct call_node parent = tree->nodes.items[index];
	const struct stack *stacks = tree->sides[parent.side].items;
	u32 *child_of_frame_key = tree->child_of_frame_key.items;
	struct weight own = { 0 };

	for (u32 i = parent.begin; i < parent.end; i++) {
		const u32 *next = stacks[i].frame_keys + parent.frame_key_count;

		if (*next == NO_FRAME_KEY) {
			weight_add(&own, stacks[i].weight);
			continue;
		}
		if (!child_of_frame_key[*next]) {
			child_of_frame_key[*next] = (u32)tree->nodes.count;
			vec_push(&tree->nodes, (struct call_node){ .frame_keys = next,
								   .parent = index,
								   .side = !parent.side });
		}

		struct call_node *child = &tree->nodes.items[child_of_frame_key[*next]];

		weight_add(&child->total, stacks[i].weight);
		child->end++;
	}
	tree->nodes.items[index].own = own;
}

static bool reaches_threshold(const struct table *table, const struct call_node *parent,
			      const struct call_node *child)
{
	const struct graph_options *graph = &table->tables->query->options.graph;

	if (graph->style != GRAPH_FRACTAL)
		return child->total.period >= table_graph_threshold(table);
	return (double)child->total.period >=
	       (double)(parent->total.period - parent->own.period) * (graph->threshold / 100);
}

/* As in perf, of two equally heavy calls in one file, that at the higher address comes first. */
static int compare_calls(const struct frame_key *left, const struct frame_key *right)
{
	int order = compare_names(left->dso, right->dso) ?: COMPARE(right->start, left->start);

	return order ?: COMPARE(right->offset, left->offset) ?: frame_key_compare(left, right);
}

static int compare_children(const void *left_node, const void *right_node, void *context)
{
	const struct call_node *left = left_node, *right = right_node;
	const struct tables *tables = context;

	if (left->total.period != right->total.period &&
	    !graph_lists_stacks(&tables->query->options.graph))
		return COMPARE(right->total.period, left->total.period);
	return compare_calls(stack_table_key(tables->stack_table, *left->frame_keys),
			     stack_table_key(tables->stack_table, *right->frame_keys));
}

/* Drops the light ones among the newest nodes, and sorts the rest. */
static void prune_children(struct call_tree *tree, const struct table *table,
			   struct call_node *parent)
{
	struct call_node *children = tree->nodes.items + parent->first_child;
	size_t count = tree->nodes.count - parent->first_child;

	for (size_t i = 0; i < count; i++) {
		tree->child_of_frame_key.items[*children[i].frame_keys] = 0;
		if (reaches_threshold(table, parent, &children[i]))
			children[parent->child_count++] = children[i];
	}
	tree->nodes.count = parent->first_child + parent->child_count;
	qsort_r(children, parent->child_count, sizeof(*children), compare_children,
		(void *)table->tables);
}

/* Each child gets its stacks on the other side, within the place that the parent's take. */
static void hand_down_stacks(struct call_tree *tree, const struct call_node *parent)
{
	const struct stack *from = tree->sides[parent->side].items;
	struct stack *to = tree->sides[!parent->side].items;
	struct call_node *nodes = tree->nodes.items;
	u32 *child_of_frame_key = tree->child_of_frame_key.items;
	u32 place = parent->begin;

	for (u32 i = parent->first_child; i < tree->nodes.count; i++) {
		nodes[i].begin = place;
		place += nodes[i].end;
		nodes[i].end = nodes[i].begin;
		child_of_frame_key[*nodes[i].frame_keys] = i;
		vec_push(&tree->unfinished, i);
	}
	for (u32 i = parent->begin; i < parent->end; i++) {
		const u32 *next = from[i].frame_keys + parent->frame_key_count;

		if (*next != NO_FRAME_KEY && child_of_frame_key[*next])
			to[nodes[child_of_frame_key[*next]].end++] =
				stack_from(from[i], parent->frame_key_count);
	}
	for (u32 i = parent->first_child; i < tree->nodes.count; i++)
		child_of_frame_key[*nodes[i].frame_keys] = 0;
}

static void finish_node(struct call_tree *tree, const struct table *table, u32 index)
{
	struct call_node *node = &tree->nodes.items[index];

	if (index)
		node->frame_key_count = common_length(tree->sides[node->side].items + node->begin,
						      node->end - node->begin);
	node->first_child = (u32)tree->nodes.count;
	add_children(tree, index);
	node = &tree->nodes.items[index];
	prune_children(tree, table, node);
	if (node->child_count)
		hand_down_stacks(tree, node);
}

void call_tree_build(struct call_tree *tree, const struct table *table, const struct row *row)
{
	struct call_node root = { .end = row->chain_count };

	vec_slot(&tree->child_of_frame_key, table->tables->stack_table->frame_keys.keys.count);
	vec_reserve(&tree->sides[0], row->chain_count);
	vec_reserve(&tree->sides[1], row->chain_count);
	for (u32 i = 0; i < row->chain_count; i++) {
		const struct chain *chain = &row->chains[i];
		struct stack stack =
			stack_from(table->tables->stacks.items[chain->stack], chain->start);

		if (!i || chain[-1].stack + 1 != chain->stack || chain[-1].start != chain->start)
			stack.shared = 0;
		tree->sides[0].items[i] = stack;
		weight_add(&root.total, stack.weight);
	}
	tree->nodes.count = 0;
	vec_push(&tree->nodes, root);
	vec_push(&tree->unfinished, 0);
	while (tree->unfinished.count)
		finish_node(tree, table, tree->unfinished.items[--tree->unfinished.count]);
}

void call_tree_free(struct call_tree *tree)
{
	vec_free(&tree->nodes);
	vec_free(&tree->sides[0]);
	vec_free(&tree->sides[1]);
	vec_free(&tree->child_of_frame_key);
	vec_free(&tree->unfinished);
}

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
