#include "finder/changes.h"

#include "finder/search.h"

struct error *finder_check_unchanged(struct finder *finder)
{
	GUARD(&finder->lock);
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
