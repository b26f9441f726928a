#include "stacks/flame_graph.h"

#include "stacks/filter_note.h"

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

static inline u32 known_function(struct flame_graph *graph, u32 *known,
				 const struct named_function *function)
{
	if (unlikely(!*known))
		*known = 1 + find_function(graph, function);
	return *known - 1;
}

void flame_graph_add(struct flame_graph *graph, const struct stack_set *set, u32 event,
		     enum flame_side side)
{
	/* By the set's numbers. Each is 0 until needed, then one too high. */
	AUTO_FREE u32 *functions = xcalloc(set->functions.count, sizeof(u32));
	AUTO_FREE u32 *threads = xcalloc(set->threads.count, sizeof(u32));

	vec_for_each(stack, &set->stacks) {
		if (stack->event != event)
			continue;

		const struct call_path *path = &set->tree.paths.items[stack->path];
		u32 *steps = path_tree_add(&graph->tree, graph->starts_at_thread + path->length);

		if (graph->starts_at_thread) {
			struct named_function name = { set->threads.items[stack->thread].name, "",
						       CALL_THREAD };

			*steps++ = known_function(graph, &threads[stack->thread], &name);
		}
		for (const u32 *step = path->steps; step < path->steps + path->length; step++)
			*steps++ = known_function(graph, &functions[*step],
						  &set->functions.items[*step]);
		vec_add(&graph->weights)->sides[side] = stack->weight;
		weight_add(&graph->totals.sides[side], stack->weight);
	}
	graph->filter_notes[side] = filter_note(set, event);
	if (side == FLAME_BASELINE)
		graph->has_baseline = true;
	else
		graph->event = stack_set_event(set, event);
}

void flame_graph_finish(struct flame_graph *graph)
{
	AUTO_FREE u32 *functions = vec_sort_and_renumber(&graph->functions, named_function_compare);

	vec_for_each(path, &graph->tree.paths)
		for (u32 i = 0; i < path->length; i++)
			path->steps[i] = functions[path->steps[i]];

	AUTO_FREE u32 *paths = path_tree_sort(&graph->tree);
	typeof(graph->weights) added = graph->weights;
	u64 shown = weight_by(graph->totals.sides[FLAME_SHOWN], graph->weighting);
	u64 baseline = weight_by(graph->totals.sides[FLAME_BASELINE], graph->weighting);

	memset(&graph->weights, 0, sizeof(graph->weights));
	for (size_t i = 0; i < added.count; i++)
		flame_weights_add(vec_slot(&graph->weights, paths[i]), &added.items[i]);
	vec_free(&added);
	graph->baseline_scale =
		graph->compares_ratio ? 1 : (double)shown / (double)MAX(baseline, 1);
}

const char *flame_graph_measure(const struct flame_graph *graph)
{
	return graph->compares_ratio ? "Measure: ratio, the new period divided by the old"
				     : "Measure: delta, the new share minus the old";
}

double flame_graph_change(const struct flame_graph *graph, const struct flame_weights *weights)
{
	double shown = (double)weight_by(weights->sides[FLAME_SHOWN], graph->weighting);
	double baseline = (double)weight_by(weights->sides[FLAME_BASELINE], graph->weighting) *
			  graph->baseline_scale;

	return shown == baseline ? 0 : (shown - baseline) / MAX(shown, baseline);
}

void flame_graph_free(struct flame_graph *graph)
{
	for (int side = 0; side < FLAME_SIDES; side++)
		free(graph->filter_notes[side]);
	vec_free(&graph->functions);
	path_tree_free(&graph->tree);
	vec_free(&graph->weights);
	interner_free(&graph->identities);
	buffer_free(&graph->identity);
}
