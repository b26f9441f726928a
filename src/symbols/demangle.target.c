#include "symbols/demangle.h"

bool demangle(const char *name UNUSED, bool parameter_lists UNUSED, struct buffer *output UNUSED)
{
	return false;
}
