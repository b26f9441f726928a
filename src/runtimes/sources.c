/* The list of stack sources. */
#include "runtimes/cpython/cpython.h"
#include "runtimes/hotspot/hotspot.h"

const struct stack_source *const stack_sources[] = {
	&cpython_source,
	&hotspot_source,
	NULL,
};
