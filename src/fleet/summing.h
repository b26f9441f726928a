/*
 * Sums the samples of a profile for a store. Code in a file with an id stays an offset. All other
 * code is named here and loses its address, so that machines share its frames.
 */
#pragma once

#include "base/map.h"
#include "fleet/sums.h"
#include "profile/profile.h"

/* Set the first members; the rest is zeroed at the start. */
struct summing {
	struct fleet_sums *sums;
	struct profile *profile;
	const struct given_labels *labels; /* they win over those that a sample has */
	bool is_of_this_machine;           /* so /proc may be asked */
	/* Sees each sample first, and gives the time of its row. Without it that is 0. */
	u32 (*time_of)(void *context, const struct sample *sample);
	void *context;

	/* These last as long as the profile. */
	struct map programs, containers; /* by pid */
	struct interner names;

	/* And these as long as the sums. */
	VEC(u32) frames; /* by location, plus 1 */
	struct interner sources;
	VEC(u32) series; /* by id in `sources` */
	VEC(u32) stack;
};

struct pass summing_pass(struct summing *summing);
/* For when the sums have been emptied. */
void summing_forget_sums(struct summing *summing);
/* It can then go on with another profile. */
void summing_free(struct summing *summing);
