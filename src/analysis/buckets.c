#include "analysis/buckets.h"

static void add_to_buckets(struct buckets *buckets, const struct bytes *keys,
			   const struct weight *weights, size_t count)
{
	u32 ids[INTERNER_MANY];

	interner_add_many(&buckets->keys, keys, count, ids);
	for (size_t i = 0; i < count; i++)
		weight_add(vec_slot(&buckets->weights, ids[i]), weights[i]);
}

void buckets_add_waiting(struct buckets *buckets, struct waiting_keys *waiting)
{
	const u8 *at = (const u8 *)waiting->bytes.data;

	for (size_t i = 0; i < waiting->count; i++) {
		waiting->keys[i].data = at;
		at += ROUND_UP(waiting->keys[i].size, sizeof(u64));
	}
	add_to_buckets(buckets, waiting->keys, waiting->weights, waiting->count);
	waiting->count = waiting->bytes.size = 0;
}

void buckets_free(struct buckets *buckets)
{
	interner_free(&buckets->keys);
	vec_free(&buckets->weights);
	vec_free(&buckets->totals);
}

void buckets_merge(struct buckets *into, struct buckets *from)
{
	if (from->weights.count > into->weights.count) {
		struct buckets larger = *from;

		*from = *into;
		*into = larger;
	}
	for (size_t i = 0; i < from->weights.count; i += INTERNER_MANY)
		add_to_buckets(into, &from->keys.keys.items[i], &from->weights.items[i],
			       MIN(from->weights.count - i, INTERNER_MANY));
	for (size_t i = 0; i < from->totals.count; i++)
		weight_add(vec_slot(&into->totals, i), from->totals.items[i]);
	buckets_free(from);
}
