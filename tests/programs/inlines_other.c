#include "inlines.h"

#ifdef WITH_UNUSED
#define TIMES_8(code) code code code code code code code code

/* Dropped by the linker, and so long that from address 0 it reaches over all the real code. */
void unused(void)
{
	TIMES_8(TIMES_8(TIMES_8(TIMES_8(leaf(7);)))) /* line of unused */
}
#endif

KEPT void rare(int value)
{
	leaf(-value);
}

int other_unit(int count)
{
	middle(count * 3);
	return sink;
}
