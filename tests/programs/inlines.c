#include "inlines.h"

volatile int sink;

KEPT void outer(int count)
{
	middle(count); /* line of outer */
}

/* gcc moves the unlikely branch far away, so this function has two ranges. */
KEPT void with_cold_part(int count)
{
	if (sink == 12345) {
		rare(count);
		middle(count + 1);
		rare(sink);
	}
	leaf(count);
}

#ifndef __clang__
KEPT void with_nested(int count)
{
	KEPT void nested(void)
	{
		middle(count);
	}

	nested();
	leaf(count);
}
#endif

void start(void)
{
	outer(sink);
	with_cold_part(other_unit(sink));
}
