/* Puts recordings and batches into a store. */
#pragma once

#include "fleet/insertion.h"
#include "profile/profile.h"

struct pushed_batch {
	struct batch_header header;
	u64 kept_samples; /* without those that it counts as lost or dropped */
};

/* Set the first three members; the rest is zeroed. */
struct pusher {
	const struct store *store;
	const struct given_labels *labels;
	bool removes_batches; /* each once it is stored */

	u64 batch_count, samples;
	struct insertion insertion;
	struct interner pushed;           /* identities */
	VEC(struct pushed_batch) batches; /* by id in `pushed` */
	string_list unremoved;
};

/*
 * These give what is wrong with the store, and put what is wrong with their input in `damage`.
 * What they push may wait until pusher_flush(), and `path` must last as long.
 */
struct error *push_batch(struct pusher *pusher, const char *path, struct error **damage);
struct error *push_profile(struct pusher *pusher, struct profile *profile, struct error **damage);
struct error *pusher_flush(struct pusher *pusher);
void pusher_free(struct pusher *pusher);
