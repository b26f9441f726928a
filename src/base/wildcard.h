/* The shell's patterns. fnmatch() would add 24 KB to a board build, mostly for wide characters. */
#pragma once

#include "base/types.h"

/* With `*`, `?`, `[a-z]`, `[!a]`, `[[:digit:]]` and `\`. Each byte is a character, even a `/`. */
bool wildcard_matches(const char *pattern, const char *text);
bool wildcard_matches_any_case(const char *pattern, const char *text);
