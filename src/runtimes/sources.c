/* The list of stack sources. */
#include "runtimes/cpython/cpython.h"

const struct stack_source *const stack_sources[] = {
	&cpython_source,
	NULL,
};
