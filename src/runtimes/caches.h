/* What a source keeps of each of its processes, and could read again, as one total. */
#pragma once

#include "base/vec.h"

struct process_cache {
	size_t size;
	void (*forget)(void *owner); /* it must take all of `size` off */
	void *owner;
};

/* Zeroed when empty. */
struct caches {
	VEC(struct process_cache *) all;
	size_t size;
};

void caches_add(struct caches *caches, struct process_cache *cache);
/* For one that is empty, or was never added. */
void caches_remove(struct caches *caches, const struct process_cache *cache);
void caches_resize(struct caches *caches, struct process_cache *cache, size_t size);
/* Has the largest forget until the rest are within `limit`. Call it between walks. */
void caches_trim(struct caches *caches, size_t limit);
