/* C++, Rust, D and OCaml names as people wrote them. The board build leaves them as they are. */
#pragma once

#include <string.h>

#include "base/buffer.h"
#include "base/built_with.h"

#define OCAML_PREFIX "caml"

/* Only these are tried, since a C function `f` would otherwise come out as `float`. */
static inline bool may_be_mangled(const char *name)
{
	if (name[0] != '_')
		return !strncmp(name, OCAML_PREFIX, strlen(OCAML_PREFIX));
	return name[1] == 'Z' || name[1] == 'R' || name[1] == 'D';
}

bool demangle_any_language(const char *name, bool parameter_lists, struct buffer *output);

/* Appends the readable form of `name`. False, with nothing added, if it has none. */
static inline bool demangle(const char *name, bool parameter_lists, struct buffer *output)
{
	return BUILT_WITH(demangling) && demangle_any_language(name, parameter_lists, output);
}
