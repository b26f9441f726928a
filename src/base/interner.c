#include "base/interner.h"

#include "base/hash.h"

/* Fewer slots than this, and their keys, stay in the processor's cache. */
#define FEWEST_PREFETCHED 16384
#define OVERLAP_TRIES 128

struct interner_slot {
	u32 hash;
	u32 id_plus_one; /* 0 in a free slot */
};

static inline struct interner_slot *probe(const struct interner *interner, u32 hash,
					  const void *key, size_t size)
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
	struct interner_slot *slots = xcalloc_touched(capacity, sizeof(*slots));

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

/* A key that is `lasting` needs no copy. */
static inline u32 add_hashed(struct interner *interner, u32 hash, const void *key, size_t size,
			     bool is_lasting)
{
	if (unlikely(2 * interner->keys.count >= interner->capacity))
		grow(interner);

	struct interner_slot *slot = probe(interner, hash, key, size);

	if (!slot->id_plus_one) {
		const u8 *copy = is_lasting ? key : arena_text(&interner->arena, key, size);

		vec_push(&interner->keys, (struct bytes){ copy, size });
		*slot = (struct interner_slot){ hash, (u32)interner->keys.count };
	}
	return slot->id_plus_one - 1;
}

u32 interner_add(struct interner *interner, const void *key, size_t size)
{
	return add_hashed(interner, (u32)hash_bytes(key, size), key, size, false);
}

/* The first key with this hash, which is nearly always the one sought; or NULL. */
static inline const struct bytes *likely_key(const struct interner *interner, u32 hash)
{
	for (size_t at = hash;; at++) {
		const struct interner_slot *slot = &interner->slots[at & (interner->capacity - 1)];

		if (!slot->id_plus_one)
			return NULL;
		if (slot->hash == hash)
			return &interner->keys.items[slot->id_plus_one - 1];
	}
}

/* Replaces each hash by the id. */
static void add_many_hashed(struct interner *interner, const struct bytes *keys, size_t count,
			    u32 *hashes, bool are_lasting)
{
	const struct bytes *known[INTERNER_MANY];
	const size_t prefetched = interner->capacity < FEWEST_PREFETCHED ? 0 : count;

	for (size_t i = 0; i < prefetched; i++)
		__builtin_prefetch(&interner->slots[hashes[i] & (interner->capacity - 1)]);
	for (size_t i = 0; i < prefetched; i++)
		__builtin_prefetch(known[i] = likely_key(interner, hashes[i]));
	for (size_t i = 0; i < prefetched; i++) {
		if (known[i]) {
			__builtin_prefetch(known[i]->data);
			__builtin_prefetch(known[i]->data + known[i]->size);
			__builtin_prefetch(keys[i].data);
		}
	}
	for (size_t i = 0; i < count; i++)
		hashes[i] =
			add_hashed(interner, hashes[i], keys[i].data, keys[i].size, are_lasting);
}

void interner_add_many(struct interner *interner, const struct bytes *keys, size_t count, u32 *ids)
{
	for (size_t i = 0; i < count; i++)
		ids[i] = (u32)hash_bytes(keys[i].data, keys[i].size);
	add_many_hashed(interner, keys, count, ids, false);
}

void interner_absorb(struct interner *interner, struct interner *from, u32 *ids)
{
	array_for_each(slot, from->slots, from->capacity)
		if (slot->id_plus_one)
			ids[slot->id_plus_one - 1] = slot->hash;
	for (size_t i = 0; i < from->keys.count; i += INTERNER_MANY)
		add_many_hashed(interner, from->keys.items + i,
				MIN(from->keys.count - i, INTERNER_MANY), ids + i, true);
	arena_absorb(&interner->arena, &from->arena);
	interner_free(from);
}

bool interner_overlaps(const struct interner *interner, const struct interner *other)
{
	size_t tried = 0, found = 0;

	for (size_t id = 0; id < other->keys.count; id += other->keys.count / OVERLAP_TRIES + 1) {
		struct bytes key = other->keys.items[id];

		found += interner_find(interner, key.data, key.size) != INTERNER_ABSENT;
		tried++;
	}
	return found >= tried / 8;
}

void interner_append(struct interner *interner, struct interner *from)
{
	vec_for_each(key, &from->keys)
		vec_push(&interner->keys, *key);
	arena_absorb(&interner->arena, &from->arena);
	interner_free(from);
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

bool interner_add_new(struct interner *interner, const char *text)
{
	size_t count = interner->keys.count;

	return interner_add(interner, text, strlen(text)) == count;
}

void interner_free(struct interner *interner)
{
	vec_free(&interner->keys);
	free(interner->slots);
	arena_free(&interner->arena);
	*interner = (struct interner){ 0 };
}
