/* From the arguments that a user asked for to the kernel's text for each site of one event. */
#pragma once

#include "probe/points/sites.h"

bool request_wants_variables(const struct probe_request *request);
/* Fills `texts`, one for each site, with strings that live as long as the target. */
struct error *arguments_for_sites(struct probe_target *target, const struct probe_request *request,
				  const site_list *sites, const char **texts);
