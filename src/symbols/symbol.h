/* A function as a symbolizer names it, and the options that shape its name. */
#pragma once

#include "base/types.h"

/* There is one for each function, so they can be compared by pointer. */
struct symbol {
	const char *name;    /* as shown: demangled unless that is turned off */
	u64 start, size;     /* `start` is an offset of the kind that symbolizer_symbol() takes */
	const char *mangled; /* what `name` was demangled from; or NULL */
};

struct symbol_options {
	bool no_demangle;
	bool demangle_kernel;
	bool parameter_lists; /* perf's -v */
};
