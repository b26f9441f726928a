/* Turns a store's answer into the rows of a profile, in an order that their content gives. */
#pragma once

#include "fleet/sums.h"
#include "profile/state.h"
#include "profile/summed.h"

/* Leaves out the rows whose event the profile's recording lacks. The result copies what it needs.
 */
struct summed_samples *summed_rows_make(const struct fleet_sums *sums, struct profile *profile);
