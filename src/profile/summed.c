#include "profile/summed.h"

const char *summed_row_label(const struct summed_row *row, const char *name)
{
	const size_t length = strlen(name);

	for (const char *const *label = row->labels; *label; label++)
		if (!strncmp(*label, name, length) && (*label)[length] == '=')
			return *label + length + 1;
	return NULL;
}

void summed_samples_free(struct summed_samples *summed)
{
	if (!summed)
		return;
	vec_free(&summed->rows);
	map_free(&summed->names);
	interner_free(&summed->label_names);
	mapping_tree_release(summed->spaces[true].mappings);
	arena_free(&summed->arena);
	free(summed);
}
