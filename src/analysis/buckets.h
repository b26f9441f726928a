/* Sums of samples under keys of any size. */
#pragma once

#include "base/buffer.h"
#include "base/interner.h"

struct weight {
	u64 period, samples;
};

static inline void weight_add(struct weight *sum, struct weight more)
{
	sum->period += more.period;
	sum->samples += more.samples;
}

static inline double percent_of(u64 part, u64 whole)
{
	return whole ? 100.0 * (double)part / (double)whole : 0;
}

struct buckets {
	struct interner keys;
	VEC(struct weight) weights; /* by id in `keys` */
	VEC(struct weight) totals;  /* by event; hidden samples count here only */
};

/* Keys that wait to be looked up together. */
struct waiting_keys {
	struct buffer bytes;              /* each key starts at a multiple of 8 */
	struct bytes keys[INTERNER_MANY]; /* only their sizes, since `bytes` may move */
	struct weight weights[INTERNER_MANY];
	size_t count;
};

/* Where to write the next key. */
static inline void *waiting_key_room(struct waiting_keys *waiting, size_t size)
{
	return buffer_room(&waiting->bytes, ROUND_UP(size, sizeof(u64)));
}

void buckets_add_waiting(struct buckets *buckets, struct waiting_keys *waiting);

/* Takes the key that was just written. It counts after buckets_add_waiting() at the latest. */
static inline void buckets_add_later(struct buckets *buckets, struct waiting_keys *waiting,
				     size_t size, struct weight weight)
{
	waiting->bytes.size += ROUND_UP(size, sizeof(u64));
	waiting->keys[waiting->count].size = size;
	waiting->weights[waiting->count] = weight;
	if (++waiting->count == INTERNER_MANY)
		buckets_add_waiting(buckets, waiting);
}

/* Empties `from`. */
void buckets_merge(struct buckets *into, struct buckets *from);
void buckets_free(struct buckets *buckets);
