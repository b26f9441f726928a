/* From a probe point to the addresses that it stands for. */
#pragma once

#include "probe/points/instances.h"

/*
 * At least one site, each once for its function. With `wants_variables`, one at the entry of an
 * unoptimized function moves past the code that stores the parameters.
 */
struct error *probe_find_sites(struct probe_target *target, const struct probe_point *point,
			       bool wants_variables, site_list *sites);
