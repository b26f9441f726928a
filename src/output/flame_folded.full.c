#include "output/flame.h"
#include "output/xml.h"

/* The format has no escapes, so a semicolon becomes a colon. */
static struct bytes folded_name(const struct named_function *function, struct arena *arena)
{
	CLEANUP(buffer_free) struct buffer text = { 0 };
	const char *name = *function->name ? function->name : "[unnamed]";

	buffer_printable(&text, name, strlen(name));
	for (size_t i = 0; i < text.size; i++) {
		if (text.data[i] == ';')
			text.data[i] = ':';
		else if (text.data[i] == ' ' && function->kind == CALL_THREAD)
			text.data[i] = '_';
	}
	return (struct bytes){ arena_copy(arena, text.data, text.size), text.size };
}

static void add_weight(const struct flame_graph *graph, struct weight weight, struct buffer *out)
{
	buffer_char(out, ' ');
	buffer_unsigned(out, weight_by(weight, graph->weighting), 0);
}

void flame_write_folded(const struct flame_graph *graph, struct draft *draft)
{
	CLEANUP(arena_free) struct arena arena = { 0 };
	CLEANUP(buffer_free) struct buffer line = { 0 };
	AUTO_FREE struct bytes *names = xcalloc(graph->functions.count, sizeof(*names));
	AUTO_FREE size_t *ends = xcalloc(graph->nodes.count, sizeof(*ends)); /* by depth */

	for (size_t i = 0; i < graph->functions.count; i++)
		names[i] = folded_name(&graph->functions.items[i], &arena);
	for (size_t i = 0; i < graph->nodes.count && draft_spill(draft); i++) {
		const struct flame_node *node = &graph->nodes.items[i];
		struct bytes name = names[graph->tree.paths.items[i].step];

		line.size = node->depth ? ends[node->depth - 1] : 0;
		if (node->depth)
			buffer_char(&line, ';');
		buffer_add(&line, name.data, name.size);
		ends[node->depth] = line.size;
		if (!node->own[FLAME_SHOWN].samples && !node->own[FLAME_BASELINE].samples)
			continue;
		buffer_add(&draft->text, line.data, line.size);
		if (graph->has_baseline)
			add_weight(graph, node->own[FLAME_BASELINE], &draft->text);
		add_weight(graph, node->own[FLAME_SHOWN], &draft->text);
		buffer_char(&draft->text, '\n');
	}
}
