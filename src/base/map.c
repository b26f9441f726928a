#include "base/map.h"

#include "base/alloc.h"

static void grow(struct map *map)
{
	struct map larger = { .count = map->count, .capacity = MAX(2 * map->capacity, 8) };

	larger.slots = xcalloc(larger.capacity, sizeof(*larger.slots));
	map_for_each(slot, map)
		*map_probe(&larger, slot->key) = *slot;
	free(map->slots);
	*map = larger;
}

void map_put(struct map *map, u64 key, void *value)
{
	if (2 * map->count >= map->capacity)
		grow(map);

	struct map_slot *slot = map_probe(map, key);

	map->count += !slot->value;
	*slot = (struct map_slot){ key, value };
}

void *map_remove(struct map *map, u64 key)
{
	void *value = map_get(map, key);

	if (!value)
		return NULL;

	size_t mask = map->capacity - 1, hole = (size_t)(map_probe(map, key) - map->slots);

	/* Move back each later entry whose probe path crosses the hole. */
	for (size_t at = (hole + 1) & mask; map->slots[at].value; at = (at + 1) & mask) {
		if (((at - hash_u64(map->slots[at].key)) & mask) >= ((at - hole) & mask)) {
			map->slots[hole] = map->slots[at];
			hole = at;
		}
	}
	map->slots[hole].value = NULL;
	map->count--;
	return value;
}

struct map_slot *map_next(const struct map *map, struct map_slot *previous)
{
	for (size_t at = previous ? (size_t)(previous - map->slots) + 1 : 0; at < map->capacity;
	     at++) {
		if (map->slots[at].value)
			return &map->slots[at];
	}
	return NULL;
}

void map_free(struct map *map)
{
	free(map->slots);
	*map = (struct map){ 0 };
}
