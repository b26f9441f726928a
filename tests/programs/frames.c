/* One function for each kind of frame that is hard to unwind. tests/tools/step_and_unwind.c runs
 * it. */
#include <alloca.h>
#include <signal.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#define FRAME __attribute__((noinline))
#define USE(value) __asm__ volatile("" : : "r"(value) : "memory")

#if defined(__x86_64__) || defined(__i386__)
#define BREAKPOINT() __asm__ volatile("int3")
#else
#define BREAKPOINT()
#endif

static volatile int seed = 3;

FRAME int leaf(int number)
{
	return number * seed + 1;
}

FRAME int tail_call(int number)
{
	return leaf(number + seed);
}

FRAME int recurse(int depth)
{
	int result = depth ? recurse(depth - 1) : tail_call(depth);

	USE(result);
	return result;
}

FRAME int keeps_registers(int a, int b, int c)
{
	int d = leaf(a), e = leaf(b), f = leaf(c);

	return leaf(a + d) + a * b * c + d * e * f;
}

FRAME int returns_early(int number)
{
	return number > seed ? keeps_registers(number, 2, 3) + leaf(number) : 0;
}

FRAME int with_alloca(int size)
{
	char *room = alloca((size_t)size);

	USE(room);
	return recurse(1) + size;
}

FRAME int realigned(int size)
{
	_Alignas(128) char aligned[128];
	char *room = alloca((size_t)size);

	USE(aligned);
	USE(room);
	return with_alloca(size) + 1;
}

FRAME int large_frame(void)
{
	char room[5000];

	USE(room);
	return leaf(1) + 1;
}

FRAME int nine_arguments(int a, int b, int c, int d, int e, int f, int g, int h, int i)
{
	return leaf(a + b + c + d + e + f + g + h) + i;
}

FRAME int switches(int choice)
{
	switch (choice) {
	case 0:
		return leaf(7) + 1;
	case 1:
		return recurse(1) + 2;
	case 2:
		return large_frame() + 3;
	case 3:
		return nine_arguments(seed, seed, seed, seed, seed, seed, seed, seed, seed) + 4;
	case 4:
		return realigned(seed) + 5;
	default:
		return 0;
	}
}

FRAME static int compare(const void *left, const void *right)
{
	return leaf(*(const int *)left) - *(const int *)right;
}

FRAME static void on_signal(int number)
{
	USE(recurse(number & 1));
}

FRAME static void on_signal_with_details(int number, siginfo_t *details, void *context)
{
	USE(details);
	USE(context);
	USE(leaf(number));
}

FRAME __attribute__((noreturn)) void finish(void)
{
	USE(leaf(0));
	_exit(0);
}

/* Its return address lies past its last instruction. */
FRAME void ends_in_call(void)
{
	finish();
}

FRAME void ends_if(int condition)
{
	if (condition)
		ends_in_call();
}

int main(void)
{
	struct sigaction plain = { .sa_handler = on_signal };
	struct sigaction detailed = { .sa_sigaction = on_signal_with_details,
				      .sa_flags = SA_SIGINFO };
	int pair[] = { 2, 1 };

	sigaction(SIGUSR1, &plain, NULL);
	sigaction(SIGUSR2, &detailed, NULL);
	BREAKPOINT();
	USE(returns_early(seed));
	USE(returns_early(seed + 1));
	for (int i = 0; i < seed + 3; i++)
		USE(switches(i));
	qsort(pair, 2, sizeof(*pair), compare);
	USE(time(NULL));
	USE(getppid());
	ends_if(seed);
	return 1;
}
