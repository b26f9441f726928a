/* Looking a name up in a list of them. */
#pragma once

#include "base/types.h"

/* A list in place, as in: is_among(word, NAMES("yes", "on")). Every list ends with NULL. */
#define NAMES(...) ((const char *const[]){ __VA_ARGS__, NULL })

/* -1 if it is not there. */
int name_index(const char *name, const char *const *names);
bool starts_with_any(const char *name, const char *const *prefixes);

static inline bool is_among(const char *name, const char *const *names)
{
	return name_index(name, names) >= 0;
}
