/* The list of stack sources. */
#include "runtimes/stack_source.h"

const struct stack_source *const stack_sources[] = {
	NULL,
};
