#include "base/shared_map.h"

#include "base/alloc.h"

#define FIRST_CAPACITY 16

/* One that has been outgrown stays, since a reader may still be in it. */
struct map_generation {
	struct map map; /* its count is always 0 */
	struct map_generation *older;
	u8 gap[CACHE_LINE]; /* keeps what each addition changes from what each reader needs */
	size_t count;
};

void *shared_map_get(const struct shared_map *shared, u64 key)
{
	const struct map_generation *newest =
		atomic_load_explicit(&((struct shared_map *)shared)->newest, memory_order_acquire);

	for (size_t at = hash_u64(key); newest; at++) {
		const struct map_slot *slot = &newest->map.slots[at & (newest->map.capacity - 1)];
		void *value = __atomic_load_n(&slot->value, __ATOMIC_ACQUIRE);

		if (!value || slot->key == key)
			return value;
	}
	return NULL;
}

static struct map_generation *outgrow(struct map_generation *older)
{
	struct map_generation *larger = NEW(struct map_generation);

	larger->older = older;
	larger->map.capacity = older ? 2 * older->map.capacity : FIRST_CAPACITY;
	larger->map.slots = xcalloc(larger->map.capacity, sizeof(*larger->map.slots));
	if (!older)
		return larger;
	larger->count = older->count;
	array_for_each(slot, older->map.slots, older->map.capacity)
		if (slot->value)
			*map_probe(&larger->map, slot->key) = *slot;
	return larger;
}

void shared_map_add(struct shared_map *shared, u64 key, void *value)
{
	struct map_generation *newest = shared->newest;

	if (!newest || 2 * newest->count >= newest->map.capacity)
		shared->newest = newest = outgrow(newest);

	struct map_slot *slot = map_probe(&newest->map, key);

	newest->count++;
	slot->key = key;
	__atomic_store_n(&slot->value, value, __ATOMIC_RELEASE);
}

const struct map *shared_map_view(const struct shared_map *shared)
{
	static const struct map empty;
	const struct map_generation *newest = ((struct shared_map *)shared)->newest;

	return newest ? &newest->map : &empty;
}

void shared_map_free(struct shared_map *shared)
{
	for (struct map_generation *each = shared->newest, *older; each; each = older) {
		older = each->older;
		free(each->map.slots);
		free(each);
	}
	shared->newest = NULL;
}
