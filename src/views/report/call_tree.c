#include "views/report/call_tree.h"

#define PREFETCH_DISTANCE 16

/* What is left of some neighbouring stacks. */
struct bundle {
	const u32 *frame_keys; /* of the first */
	struct weight weight;
	u32 stack, count;
	u32 alike; /* they all start with so many of the frame keys */
	u32 next;  /* the first of those, once it is known */
};

/* How many frame keys all of these start with. They are known to share the first. */
static u32 common_length(const struct bundle *bundles, size_t count)
{
	const u32 *first = bundles[0].frame_keys;
	u32 common = bundles[0].alike;

	for (size_t i = count > 1; i < count && common > 1; i++) {
		const u32 *frame_keys = bundles[i].frame_keys;
		u32 same = 1;

		common = MIN(common, bundles[i].alike);
		while (same < common && frame_keys[same] == first[same] &&
		       frame_keys[same] != NO_FRAME_KEY)
			same++;
		common = same;
	}
	return common;
}

/* What add_bundles() reads for a few stacks. */
static ALWAYS_INLINE void prefetch_stacks(const struct stack *first, u32 count)
{
	__builtin_prefetch(&first[-1].up_to);
	__builtin_prefetch(&first[1].shared);
	__builtin_prefetch(&first[count / 2]);
	__builtin_prefetch(&first[count - 1]);
}

/* Adds the stacks of a chain to `leaving`, in bundles that share at least one frame key. */
static void add_bundles(struct call_tree *tree, const struct stack *stacks, struct chain chain)
{
	const u32 end = chain.stack + chain.count;

	for (u32 first = chain.stack, at; first < end; first = at) {
		u32 shared = UINT32_MAX;

		for (at = first + 1; at < end && stacks[at].shared > chain.start;
		     at = stacks[at].shares_less)
			shared = stacks[at].shared;
		at = MIN(at, end);
		__builtin_prefetch(stacks[first].frame_keys + chain.start);
		vec_reserve(&tree->leaving, 1);
		tree->leaving.items[tree->leaving.count++] = (struct bundle){
			stacks[first].frame_keys + chain.start,
			weight_minus(stacks[at - 1].up_to, stacks[first - 1].up_to),
			first,
			at - first,
			shared - chain.start,
		};
	}
}

/* Moves the bundles of the last unfinished node to `leaving`, without the node's frame keys. */
static void pass_through(struct call_tree *tree, const struct stack *stacks, struct call_node *node)
{
	const struct bundle *bundles = tree->bundles.items + node->begin;
	const u32 count = node->end - node->begin, length = common_length(bundles, count);

	node->frame_key_count = length;
	tree->leaving.count = 0;
	for (u32 i = 0; i < count; i++) {
		const struct bundle *bundle = &bundles[i];

		if (i + PREFETCH_DISTANCE < count && bundle[PREFETCH_DISTANCE].alike == length)
			prefetch_stacks(&stacks[bundle[PREFETCH_DISTANCE].stack],
					bundle[PREFETCH_DISTANCE].count);
		if (bundle->alike == length) {
			u32 start = (u32)(bundle->frame_keys - stacks[bundle->stack].frame_keys);

			add_bundles(tree, stacks,
				    (struct chain){ bundle->stack, bundle->count, start + length });
			continue;
		}
		vec_reserve(&tree->leaving, 1);

		struct bundle *rest = &tree->leaving.items[tree->leaving.count++];

		__builtin_prefetch(bundle->frame_keys + length);
		*rest = *bundle;
		rest->frame_keys += length;
		rest->alike -= length;
	}
	tree->bundles.count = node->begin;
}

/* Appends a node for each frame key that leaves this one; its `end` is its number of bundles. */
static void add_children(struct call_tree *tree, u32 index)
{
	struct bundle *bundles = tree->leaving.items;
	const size_t count = tree->leaving.count;
	u32 *child_of_frame_key = tree->child_of_frame_key.items;
	struct weight own = { 0 };

	for (size_t i = 0; i < count; i++) {
		if (i + 2 * PREFETCH_DISTANCE < count)
			__builtin_prefetch(bundles[i + 2 * PREFETCH_DISTANCE].frame_keys);
		bundles[i].next = *bundles[i].frame_keys;
	}
	array_for_each(bundle, bundles, count) {
		if (bundle->next == NO_FRAME_KEY) {
			weight_add(&own, bundle->weight);
			continue;
		}
		if (!child_of_frame_key[bundle->next]) {
			child_of_frame_key[bundle->next] = (u32)tree->nodes.count;
			vec_push(&tree->nodes,
				 (struct call_node){ bundle->frame_keys, .parent = index });
		}

		struct call_node *child = &tree->nodes.items[child_of_frame_key[bundle->next]];

		weight_add(&child->total, bundle->weight);
		child->end++;
	}

	struct call_node *nodes = tree->nodes.items, *node = &nodes[index];

	node->own = node->total = own;
	for (size_t i = node->first_child; i < tree->nodes.count; i++)
		weight_add(&node->total, nodes[i].total);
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

static void hand_down_bundles(struct call_tree *tree, const struct call_node *parent)
{
	struct call_node *nodes = tree->nodes.items;
	u32 *child_of_frame_key = tree->child_of_frame_key.items;

	for (u32 i = parent->first_child; i < tree->nodes.count; i++) {
		const u32 count = nodes[i].end;

		nodes[i].begin = nodes[i].end = (u32)tree->bundles.count;
		vec_reserve(&tree->bundles, count);
		tree->bundles.count += count;
		child_of_frame_key[*nodes[i].frame_keys] = i;
		vec_push(&tree->unfinished, i);
	}

	struct bundle *to = tree->bundles.items;

	vec_for_each(bundle, &tree->leaving)
		if (bundle->next != NO_FRAME_KEY && child_of_frame_key[bundle->next])
			to[nodes[child_of_frame_key[bundle->next]].end++] = *bundle;
	for (u32 i = parent->first_child; i < tree->nodes.count; i++)
		child_of_frame_key[*nodes[i].frame_keys] = 0;
}

/* From the bundles in `leaving`. */
static void grow_from_root(struct call_tree *tree, const struct table *table)
{
	vec_slot(&tree->child_of_frame_key, table->tables->stack_table->frame_keys.keys.count);
	tree->nodes.count = tree->bundles.count = 0;
	vec_add(&tree->nodes);
	for (u32 index = 0;;) {
		tree->nodes.items[index].first_child = (u32)tree->nodes.count;
		add_children(tree, index);

		struct call_node *node = &tree->nodes.items[index];

		prune_children(tree, table, node);
		if (node->child_count)
			hand_down_bundles(tree, node);
		if (!tree->unfinished.count)
			break;
		index = tree->unfinished.items[--tree->unfinished.count];
		pass_through(tree, table->tables->stacks, &tree->nodes.items[index]);
	}
}

void call_tree_build(struct call_tree *tree, const struct table *table, const struct row *row)
{
	const struct stack *stacks = table->tables->stacks;

	tree->leaving.count = 0;
	for (const struct chain_block *block = row->chains; block; block = block->next) {
		for (u32 i = 0; i < block->count; i++) {
			const struct chain *later =
				&block->chains[MIN(i + PREFETCH_DISTANCE, block->count - 1)];

			prefetch_stacks(&stacks[later->stack], later->count);
			add_bundles(tree, stacks, block->chains[i]);
		}
	}
	grow_from_root(tree, table);
}

void call_tree_trim(struct call_tree *tree)
{
	vec_free(&tree->bundles);
	vec_free(&tree->leaving);
	vec_free(&tree->child_of_frame_key);
	vec_free(&tree->unfinished);
}

void call_tree_free(struct call_tree *tree)
{
	call_tree_trim(tree);
	vec_free(&tree->nodes);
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

	bool is_forward = (table->tables->query->options.graph.order == GRAPH_CALLER_FIRST) ==
			  (direction == CALLS_CALLEES);
	const struct stack *stacks = table->tables->stacks;

	tree->leaving.count = 0;
	for (const struct chain_block *block = row->chains; block; block = block->next) {
		array_for_each(chain, block->chains, block->count) {
			for (u32 i = chain->stack; i < chain->stack + chain->count; i++) {
				const u32 *whole = stacks[i].frame_keys;
				u32 position = position_in(table, row, whole, chain);

				add_bundles(tree, stacks, (struct chain){ i, 1, position });
				if (!is_forward)
					vec_last(&tree->leaving).frame_keys =
						reversed_up_to(whole, position, arena);
			}
		}
	}
	grow_from_root(tree, table);
}
