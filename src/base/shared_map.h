/*
 * A map that threads read without a lock while one of them adds to it. Nothing is ever replaced or
 * removed. A zeroed one is empty.
 */
#pragma once

#include <stdatomic.h>

#include "base/map.h"

struct shared_map {
	_Atomic(struct map_generation *) newest;
};

/* It can miss what another thread is just adding. */
void *shared_map_get(const struct shared_map *shared, u64 key);
/* The caller holds a lock that all who add take, and has not found `key` under it. */
void shared_map_add(struct shared_map *shared, u64 key, void *value);
/* For map_for_each(), while nobody adds. */
const struct map *shared_map_view(const struct shared_map *shared);
void shared_map_free(struct shared_map *shared);
