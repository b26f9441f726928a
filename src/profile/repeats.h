/*
 * Most samples of a long recording differ from an earlier one only in their time and period. For a
 * pass that `sums_repeats`, each worker just counts those, and later gives it one sample for all.
 */
#pragma once

#include "profile/resolver.h"

/* NULL if the pass or the profile needs each sample by itself. */
struct repeats *repeats_new(const struct profile *profile, const struct pass *pass);
void repeats_free(struct repeats *repeats);

/* Counts the repeats in the record batch of this number, and leaves the other samples in it,
 * singly. */
void repeats_absorb(struct repeats *repeats, unsigned worker, struct record_batch *record_batch,
		    u64 number);
/* The first record batch whose address spaces must stay, if before `first`. Any thread may ask. */
u64 repeats_first_held(const struct repeats *repeats, u64 first);
/* Whether the worker's counts are many, old or of little use. */
bool repeats_are_due(const struct repeats *repeats, unsigned worker);
/* Has the pass work on them, and forgets them. */
struct error *repeats_flush(struct repeats *repeats, unsigned worker, struct resolver *resolver);
