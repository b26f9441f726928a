#include "finder/changes.h"

#include "finder/search.h"

static struct error *check_files(const struct finder *finder)
{
	vec_for_each(search, &finder->searches) {
		if (!once_is_done(&(*search)->done))
			continue;
		vec_for_each(file, &(*search)->files)
			TRY(elf_check_unchanged(*file));
	}
	vec_for_each(file, &finder->companions)
		TRY(elf_check_unchanged(*file));
	return NULL;
}

struct error *finder_check_unchanged(struct finder *finder)
{
	pthread_mutex_lock(&finder->lock);

	struct error *error = check_files(finder);

	pthread_mutex_unlock(&finder->lock);
	return error;
}
