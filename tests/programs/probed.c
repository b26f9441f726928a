/* What the probe tests look at. They find lines by the words in the comments. */
#include <stdlib.h>

struct point {
	short x;
	long y;
};

struct shape {
	int sides;
	struct point corners[3];
	struct shape *next;
	const char *name;
	char tag[8];
	unsigned low : 3, high : 5;
	union {
		unsigned char small;
		long large;
	};
};

#define OPAQUE __attribute__((noinline, used))

int visits = 40;
volatile long sink;

static inline __attribute__((always_inline)) void note(long value)
{
	sink = value; /* inlined */
}

OPAQUE long measure(struct shape *shape, int scale, unsigned char flag)
{
	long total = shape->sides * scale; /* first */

	note(total);
	/* no code */
	total += shape->corners[1].y + flag; /* second */
	note(total);
	visits++;
	return total; /* last */
}

OPAQUE long many(long a, long b, long c, long d, long e, long f, long g, long h, int i)
{
	return a + b + c + d + e + f + g + h + i;
}

OPAQUE long across(struct point point)
{
	return point.x * point.y;
}

int main(int argc, char **argv)
{
	struct shape square = { .sides = 4, .name = "square" };
	struct shape triangle = {
		3, { { 1, 2 }, { -3, 400 } }, &square, "triangle", "tri", 5, 17, { 200 }
	};
	int rounds = argc > 1 ? atoi(argv[1]) : 1;

	for (int round = 0; round < rounds; round++)
		sink = measure(&triangle, -round, argc + 248);
	sink = many(argc, 2, 3, 4, 5, 6, 7, 8, -argc);
	return 0;
}
