/* Five functions of unequal cost.   usage: slowdown PERCENT, by which `parse` is slower */
#include <stdlib.h>

static volatile unsigned long result;

#define STAGE(name)                                         \
	static __attribute__((noipa)) void name(long steps) \
	{                                                   \
		unsigned long state = result;               \
                                                            \
		while (steps--)                             \
			state = state * state + 12345;      \
		result = state;                             \
	}

STAGE(load)
STAGE(parse)
STAGE(check)
STAGE(render)
STAGE(store)

int main(int argc, char **argv)
{
	long extra = argc > 1 ? strtol(argv[1], NULL, 10) : 0;

	/* Rounds differ in length, so that they do not fall in step with the sampling timer. */
	for (int round = 0; round < 5000; round++) {
		long unit = 10000 + rand() % 20000;

		load(unit);
		parse(3 * unit * (100 + extra) / 100);
		check(2 * unit);
		render(3 * unit);
		store(unit);
	}
	return 0;
}
