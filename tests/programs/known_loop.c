/*
 * Runs a loop of two arm64 instructions, three calls deep.
 *	usage: known_loop ROUNDS
 */
#include <stdlib.h>

#define KEPT __attribute__((noipa))

static volatile int returns;

KEPT static void count_down(unsigned long rounds)
{
	__asm__ volatile("1: subs %0, %0, #1\n\tb.ne 1b" : "+r"(rounds) : : "cc");
}

KEPT static void inner(unsigned long rounds)
{
	count_down(rounds);
	returns++;
}

KEPT static void outer(unsigned long rounds)
{
	inner(rounds);
	returns++;
}

int main(int argc, char **argv)
{
	outer(argc == 2 ? strtoul(argv[1], NULL, 10) : 1);
	return returns != 2;
}
