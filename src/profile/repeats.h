/*
 * Most samples of a long recording differ from an earlier one only in their time and period. For a
 * pass that `sums_repeats`, each worker just counts those, and later gives it one sample for all.
 */
#pragma once

#include "profile/resolver.h"

/* NULL if the pass or the profile needs each sample by itself. */
struct repeats *repeats_new(const struct profile *profile, const struct pass *pass);
void repeats_free(struct repeats *repeats);

/* Counts the repeats in the record batch of this number, and leaves its other samples, singly. */
void repeats_absorb(struct repeats *repeats, unsigned worker, struct record_batch *record_batch,
		    u64 number);
/*
 * Frees the address spaces of the first `count` record batches, but those that counts still need.
 * True if these are many: then their workers are due, and idle ones must be woken.
 */
bool repeats_release_epochs(struct repeats *repeats, u64 count);
/* Whether the worker's counts are many, old or of little use. */
bool repeats_are_due(const struct repeats *repeats, unsigned worker);
/* Has the pass work on them, and forgets them. */
struct error *repeats_flush(struct repeats *repeats, unsigned worker, struct resolver *resolver);
