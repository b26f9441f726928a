#include "symbols/early_kallsyms.h"

#include "symbols/kernel_symbolizer.h"

static bool is_first_source_of_names(struct finder *finder)
{
	const struct origin *origin = finder_origin(finder);
	const struct binary_query vmlinux = { BINARY_KERNEL, KERNEL_PATH, origin->kernel_build_id };
	struct kallsyms_path places[MAX_KALLSYMS_PATHS];

	if (!origin->kernel_build_id.size || origin->attachments->all.count ||
	    finder_paths(finder)->vmlinux || finder_servers(finder))
		return false;

	size_t count = finder_find_kallsyms(finder, &origin->kernel_build_id, places);
	bool comes_first = count && !strcmp(places[0].path, RUNNING_KALLSYMS);

	while (count)
		free(places[--count].path);
	return comes_first && !binary_symbol_file(finder_find(finder, &vmlinux));
}

void early_kallsyms_read(struct symbolizer_pool *pool)
{
	struct file_content text;

	if (pool->has_tried_early_kallsyms)
		return;
	pool->has_tried_early_kallsyms = true;
	if (!is_first_source_of_names(pool->finder))
		return;
	/* A failure is met again, and told, by whoever needs the names. */
	error_free(file_read(RUNNING_KALLSYMS, KALLSYMS_LIMIT, &text));
	GUARD(&pool->lock);
	pool->early_kallsyms = text;
}
