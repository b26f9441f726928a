/* A service for `make demo-fleet`. With -DFIRMWARE=24 it checks each message three times. */
#include <stdint.h>
#include <stdlib.h>

#define KEPT __attribute__((noinline))
#define CHECKS (FIRMWARE >= 24 ? 3 : 1)

static volatile uint8_t message[4096];

static KEPT uint32_t checksum(void)
{
	uint32_t sum = 0;

	for (size_t i = 0; i < sizeof(message); i++)
		sum = sum * 31 + message[i];
	return sum;
}

static KEPT uint32_t verify(void)
{
	uint32_t sum = 0;

	for (int i = 0; i < CHECKS; i++)
		sum += checksum();
	return sum + 1;
}

static KEPT uint32_t decode(uint32_t state)
{
	for (size_t i = 0; i < sizeof(message); i++)
		message[i] = (uint8_t)((state = state * 1664525 + 1013904223) >> 24);
	return state;
}

static KEPT uint32_t route(uint32_t state)
{
	for (size_t i = 0; i < sizeof(message); i++)
		state = (state ^ message[i]) * 16777619;
	return state;
}

static KEPT uint32_t serve(uint32_t state)
{
	state = decode(state);
	state += verify();
	return route(state) + 1;
}

int main(void)
{
	for (uint32_t state = 1;;)
		state = serve(state);
}
