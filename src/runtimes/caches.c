#include "runtimes/caches.h"

void caches_add(struct caches *caches, struct process_cache *cache)
{
	vec_push(&caches->all, cache);
}

void caches_remove(struct caches *caches, const struct process_cache *cache)
{
	vec_keep(each, &caches->all, *each != cache);
	if (!caches->all.count)
		vec_free(&caches->all);
}

void caches_resize(struct caches *caches, struct process_cache *cache, size_t size)
{
	caches->size += size - cache->size;
	cache->size = size;
}

void caches_trim(struct caches *caches, size_t limit)
{
	while (caches->size > limit && caches->all.count) {
		struct process_cache *largest = caches->all.items[0];

		vec_for_each(each, &caches->all)
			if ((*each)->size > largest->size)
				largest = *each;
		largest->forget(largest->owner);
	}
}
