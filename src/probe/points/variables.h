/* The variables that are in scope at a site, and where they are. */
#pragma once

#include "probe/points/types.h"

enum variable_reach {
	REACH_PARAMETERS,
	REACH_LOCALS,
	REACH_GLOBALS
};

/* In the order of their declaration, without those that an inner one hides. */
void variables_in_scope(const struct probe_site *site, enum variable_reach reach,
			entry_list *variables);
/* NULL if none of that name is in scope. */
const struct entry *variable_named(const struct probe_site *site, const char *name);
/* What the accesses lead to from the variable. The error says why "it" cannot be had there. */
struct error *variable_object(struct probe_target *target, const struct probe_site *site,
			      const struct entry *variable, const struct access *accesses,
			      size_t access_count, struct object *object);
/* Whether a probe at the site can record it. */
bool variable_is_available(struct probe_target *target, const struct probe_site *site,
			   const struct entry *variable);
/* Appends the addresses, in its function, at which it has a location. */
void variable_ranges(const struct probe_site *site, const struct entry *variable,
		     range_list *ranges);
