#include "base/interner.h"

#include "base/hash.h"

struct interner_slot {
	u32 hash;
	u32 id_plus_one; /* 0 in a free slot */
};

static struct interner_slot *probe(const struct interner *interner, u32 hash, const void *key,
				   size_t size)
{
	for (size_t at = hash;; at++) {
		struct interner_slot *slot = &interner->slots[at & (interner->capacity - 1)];

		if (!slot->id_plus_one)
			return slot;
		if (slot->hash != hash)
			continue;

		struct bytes known = interner->keys.items[slot->id_plus_one - 1];

		if (known.size == size && (!size || !memcmp(known.data, key, size)))
			return slot;
	}
}

static void grow(struct interner *interner)
{
	size_t capacity = MAX(2 * interner->capacity, 16);
	struct interner_slot *slots = xcalloc(capacity, sizeof(*slots));

	for (size_t i = 0; i < interner->capacity; i++) {
		size_t at = interner->slots[i].hash;

		if (!interner->slots[i].id_plus_one)
			continue;
		while (slots[at & (capacity - 1)].id_plus_one)
			at++;
		slots[at & (capacity - 1)] = interner->slots[i];
	}
	free(interner->slots);
	interner->slots = slots;
	interner->capacity = capacity;
}

u32 interner_add(struct interner *interner, const void *key, size_t size)
{
	if (unlikely(2 * interner->keys.count >= interner->capacity))
		grow(interner);

	u32 hash = (u32)hash_bytes(key, size);
	struct interner_slot *slot = probe(interner, hash, key, size);

	if (!slot->id_plus_one) {
		const u8 *copy = (const u8 *)arena_text(&interner->arena, key, size);

		vec_push(&interner->keys, (struct bytes){ copy, size });
		*slot = (struct interner_slot){ hash, (u32)interner->keys.count };
	}
	return slot->id_plus_one - 1;
}

u32 interner_find(const struct interner *interner, const void *key, size_t size)
{
	if (!interner->capacity)
		return INTERNER_ABSENT;
	return probe(interner, (u32)hash_bytes(key, size), key, size)->id_plus_one - 1;
}

const char *interner_string(struct interner *interner, const char *text)
{
	u32 id = interner_add(interner, text, strlen(text));

	return (const char *)interner->keys.items[id].data;
}

void interner_free(struct interner *interner)
{
	vec_free(&interner->keys);
	free(interner->slots);
	arena_free(&interner->arena);
	*interner = (struct interner){ 0 };
}
