/* What a desk does with a store, whichever kind it is. */
#pragma once

#include "fleet/desk/selection.h"
#include "fleet/store.h"

/* Parses the name, and checks that it is a store of our version. Free it also on failure. */
struct error *store_open(const char *name, struct store *store);
/* Adds the selected rows to `sums`, with the time 0 unless the selection omits stacks. */
struct error *store_query(const struct store *store, const struct selection *selection,
			  struct fleet_sums *sums);
/* The samples with the selection's labels whose machines did not know the time. */
struct error *store_count_undated(const struct store *store, const struct selection *selection,
				  u64 *samples);
/* Drops the rows from `first` up to, but without, `end`. */
struct error *store_prune(const struct store *store, u64 first, u64 end);
