/* Calls that are inlined three deep. No library is needed, so that any cross compiler will do. */
#define FOLDED static inline __attribute__((always_inline))
#define KEPT __attribute__((noinline))

extern volatile int sink;

int other_unit(int count);
void rare(int value) __attribute__((cold));

FOLDED void leaf(int value)
{
	sink = value; /* line of leaf */
}

FOLDED void middle(int count)
{
	for (int i = 0; i < count; i++)
		leaf(i); /* line of middle */
}
