/* Code for annotate to show. It is never run. Tests look for the lines that are marked. */
int counter;
int elsewhere(int);

static inline __attribute__((always_inline)) int square(int x)
{
	return x * x; /* in square */
}

static inline __attribute__((always_inline)) int mix(int sum, int x)
{
	return (sum >> 3) ^ square(x + sum); /* in mix */
}

__attribute__((noinline)) int leaf(int x)
{
	counter += x;
	return counter;
}

__attribute__((noinline)) int hot(const int *values, int count)
{
	int sum = 0;

	for (int i = 0; i < count; i++) {
		sum = mix(sum, values[i]); /* in hot */
		sum += leaf(sum);
	}
	return sum + elsewhere(sum);
}

__attribute__((noinline)) double choose(int kind, double x)
{
	switch (kind) {
	case 0:
		return x * 1.2345;
	case 1:
		return x + leaf(3);
	case 2:
		return x - elsewhere(kind);
	case 3:
		return x / 6.789;
	case 4:
		return counter;
	default:
		return x;
	}
}
