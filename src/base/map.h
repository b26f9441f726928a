/* A hash map from any u64 to a pointer that is not NULL. A zeroed map is empty. */
#pragma once

#include "base/hash.h"

struct map_slot {
	u64 key;
	void *value; /* NULL in a free slot */
};

struct map {
	struct map_slot *slots;
	size_t count, capacity;
};

static inline struct map_slot *map_probe(const struct map *map, u64 key)
{
	size_t mask = map->capacity - 1, at = hash_u64(key) & mask;

	while (map->slots[at].value && map->slots[at].key != key)
		at = (at + 1) & mask;
	return &map->slots[at];
}

static inline void *map_get(const struct map *map, u64 key)
{
	return map->count ? map_probe(map, key)->value : NULL;
}

/* Adds or replaces. */
void map_put(struct map *map, u64 key, void *value);
/* Gives the value that was there, or NULL. */
void *map_remove(struct map *map, u64 key);
void map_free(struct map *map);

/* Visits the used slots in hash order, which must not reach any output. */
/* NOLINTBEGIN(bugprone-macro-parentheses) */
#define map_for_each(slot, map) \
	for (struct map_slot *slot = map_next(map, NULL); slot; slot = map_next(map, slot))
/* NOLINTEND(bugprone-macro-parentheses) */

struct map_slot *map_next(const struct map *map, struct map_slot *previous);
