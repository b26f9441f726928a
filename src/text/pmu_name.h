/* What users call a PMU. */
#pragma once

#include "base/types.h"

/* Its whole name, or the end of it: "atom" is cpu_atom, and "a55" is armv8_cortex_a55. */
static inline bool pmu_name_is(const char *whole, const char *typed)
{
	for (const char *at = strchr(whole, '_'); at; at = strchr(at + 1, '_'))
		if (!strcmp(at + 1, typed))
			return true;
	return !strcmp(whole, typed);
}
