/* C++ and Rust names as people wrote them. The board build leaves them as they are. */
#pragma once

#include "base/buffer.h"

/* Only these are tried, since a C function `f` would otherwise come out as `float`. */
static inline bool may_be_mangled(const char *name)
{
	return name[0] == '_' && (name[1] == 'Z' || name[1] == 'R');
}

/* Appends the readable form of `name`. False, with nothing added, if it has none. */
bool demangle(const char *name, bool parameter_lists, struct buffer *output);
