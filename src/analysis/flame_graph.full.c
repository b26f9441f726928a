#include "analysis/flame_graph.h"

#include "analysis/comparison.h"

static u32 find_function(struct flame_graph *graph, const struct named_function *function)
{
	struct buffer *identity = &graph->identity;
	size_t length = graph->merges_clones ? length_without_clone(function->name)
					     : strlen(function->name);

	identity->size = 0;
	if (!graph->by_name_alone)
		buffer_char(identity, (char)(2 * function->kind + function->is_inlined));
	buffer_add(identity, function->name, length);

	u32 id = interner_add(&graph->identities, buffer_text(identity), identity->size);

	if (id == graph->functions.count) {
		const char *kept = (const char *)graph->identities.keys.items[id].data;

		vec_push(&graph->functions, *function);
		vec_last(&graph->functions).name = kept + identity->size - length;
	}
	return id;
}

/* What one set's numbers stand for in the graph. Each is 0 until needed, then one too high. */
struct translation {
	struct flame_graph *graph;
	const struct stack_set *set;
	u32 *functions, *paths;
	u32 *roots; /* by the set's path: the root under which `paths` holds */
	id_list missing;
};

static u32 translate_path(struct translation *known, u32 root, u32 path)
{
	const struct path *paths = known->set->tree.paths.items;

	for (; path != NO_PATH && !(known->paths[path] && known->roots[path] == root);
	     path = paths[path].parent)
		vec_push(&known->missing, path);

	u32 translated = path == NO_PATH ? root : known->paths[path] - 1;

	while (known->missing.count) {
		path = known->missing.items[--known->missing.count];

		u32 step = paths[path].step;

		if (!known->functions[step])
			known->functions[step] =
				1 + find_function(known->graph, &known->set->functions.items[step]);
		translated =
			path_tree_add(&known->graph->tree, translated, known->functions[step] - 1);
		known->paths[path] = 1 + translated;
		known->roots[path] = root;
	}
	return translated;
}

static u32 find_root(struct flame_graph *graph, const struct named_thread *thread)
{
	struct named_function name = { thread->name, "", CALL_THREAD };

	return graph->starts_at_thread
		       ? path_tree_add(&graph->tree, NO_PATH, find_function(graph, &name))
		       : NO_PATH;
}

void flame_graph_add(struct flame_graph *graph, const struct stack_set *set, u32 event,
		     enum flame_side side)
{
	AUTO_FREE u32 *functions = xcalloc(set->functions.count, sizeof(u32));
	AUTO_FREE u32 *paths = xcalloc(set->tree.paths.count, sizeof(u32));
	AUTO_FREE u32 *roots = xcalloc(set->tree.paths.count, sizeof(u32));
	struct translation known = { graph, set, functions, paths, roots };

	vec_for_each(stack, &set->stacks) {
		if (stack->event != event)
			continue;

		u32 root = find_root(graph, &set->threads.items[stack->thread]);
		u32 path = translate_path(&known, root, stack->path);

		weight_add(&vec_slot(&graph->nodes, path)->own[side], stack->weight);
		weight_add(&graph->totals[side], stack->weight);
	}
	vec_free(&known.missing);
	if (side == FLAME_BASELINE)
		graph->has_baseline = true;
	else
		graph->event = stack_set_event(set, event);
}

static void sort_nodes(struct flame_graph *graph)
{
	AUTO_FREE u32 *functions = vec_sort_and_renumber(&graph->functions, named_function_compare);
	AUTO_FREE u32 *paths = path_tree_sort(&graph->tree, functions);
	AUTO_FREE struct flame_node *old = graph->nodes.items;

	graph->nodes.items = xcalloc(graph->nodes.count, sizeof(*old));
	graph->nodes.capacity = graph->nodes.count;
	for (size_t i = 0; i < graph->nodes.count; i++)
		graph->nodes.items[paths[i]] = old[i];
}

void flame_graph_finish(struct flame_graph *graph)
{
	sort_nodes(graph);

	const struct path *paths = graph->tree.paths.items;
	struct flame_node *nodes = graph->nodes.items;
	u64 baseline = weight_by(graph->totals[FLAME_BASELINE], graph->weighting);

	for (size_t i = 0; i < graph->nodes.count; i++)
		nodes[i].depth = paths[i].parent == NO_PATH ? 0 : nodes[paths[i].parent].depth + 1;
	for (size_t i = graph->nodes.count; i--;) {
		for (int side = 0; side < FLAME_SIDES; side++) {
			weight_add(&nodes[i].total[side], nodes[i].own[side]);
			if (paths[i].parent != NO_PATH)
				weight_add(&nodes[paths[i].parent].total[side],
					   nodes[i].total[side]);
		}
	}
	graph->baseline_scale = (double)weight_by(graph->totals[FLAME_SHOWN], graph->weighting) /
				(double)MAX(baseline, 1);
}

double flame_graph_change(const struct flame_graph *graph, const struct weight weights[FLAME_SIDES])
{
	double shown = (double)weight_by(weights[FLAME_SHOWN], graph->weighting);
	double baseline = (double)weight_by(weights[FLAME_BASELINE], graph->weighting) *
			  graph->baseline_scale;

	return shown == baseline ? 0 : (shown - baseline) / MAX(shown, baseline);
}

void flame_graph_free(struct flame_graph *graph)
{
	vec_free(&graph->functions);
	path_tree_free(&graph->tree);
	vec_free(&graph->nodes);
	interner_free(&graph->identities);
	buffer_free(&graph->identity);
}
