/* From what a user asked for to definitions that the target's kernel takes. */
#pragma once

#include "probe/points/sites.h"

/* Appends at least one. Their strings live as long as the target. */
struct error *probe_resolve(struct probe_target *target, const struct probe_request *request,
			    definition_list *definitions);
