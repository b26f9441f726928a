/* A flame graph as folded stacks, one a line. */
#include "text/xml.h"
#include "views/export/flame.h"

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

void flame_write_folded(const struct flame_graph *graph, struct atomic_file *output)
{
	CLEANUP(arena_free) struct arena arena = { 0 };
	CLEANUP(buffer_free) struct buffer line = { 0 };
	AUTO_FREE struct bytes *names = xcalloc(graph->functions.count, sizeof(*names));
	AUTO_FREE VEC(size_t) ends = { 0 }; /* of the name at each depth of the line */

	for (size_t i = 0; i < graph->functions.count; i++)
		names[i] = folded_name(&graph->functions.items[i], &arena);
	for (size_t i = 0; i < graph->tree.paths.count && atomic_file_spill(output); i++) {
		const struct call_path *path = &graph->tree.paths.items[i];
		const struct weight *sides = graph->weights.items[i].sides;

		ends.count = path->shared;
		line.size = ends.count ? vec_last(&ends) : 0;
		for (u32 depth = path->shared; depth < path->length; depth++) {
			struct bytes name = names[path->steps[depth]];

			if (depth)
				buffer_char(&line, ';');
			buffer_add(&line, name.data, name.size);
			vec_push(&ends, line.size);
		}
		buffer_add(&output->text, line.data, line.size);
		if (graph->has_baseline)
			add_weight(graph, sides[FLAME_BASELINE], &output->text);
		add_weight(graph, sides[FLAME_SHOWN], &output->text);
		buffer_char(&output->text, '\n');
	}
}
