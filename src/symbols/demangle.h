/* C++ and Rust names as people wrote them. The board build leaves them as they are. */
#pragma once

#include "base/buffer.h"
#include "base/built_with.h"

/* Only these are tried, since a C function `f` would otherwise come out as `float`. */
static inline bool may_be_mangled(const char *name)
{
	return name[0] == '_' && (name[1] == 'Z' || name[1] == 'R');
}

bool demangle_with_libiberty(const char *name, bool parameter_lists, struct buffer *output);

/* Appends the readable form of `name`. False, with nothing added, if it has none. */
static inline bool demangle(const char *name, bool parameter_lists, struct buffer *output)
{
	return BUILT_WITH(demangling) && demangle_with_libiberty(name, parameter_lists, output);
}
