/* Checksums blocks and writes them to a device: a known stack in the program, and one into a
 * module. */
#define _GNU_SOURCE
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#ifndef SEED
#define SEED 31
#endif
#define BLOCK_SIZE 65536
#define BLOCKS 600
#define OWN_FRAME __attribute__((noipa))

static unsigned char block[BLOCK_SIZE] __attribute__((aligned(4096)));

static inline __attribute__((always_inline)) unsigned mix(unsigned sum, unsigned char byte)
{
	return (sum * SEED + byte) ^ sum >> 7;
}

static OWN_FRAME unsigned checksum(void)
{
	unsigned sum = 0;

	for (int i = 0; i < BLOCK_SIZE; i++)
		sum = mix(sum, block[i]);
	return sum;
}

static OWN_FRAME int store(int device)
{
	return pwrite(device, block, BLOCK_SIZE, 0) == BLOCK_SIZE;
}

/* Its frame is larger than the smallest stack copies. */
static OWN_FRAME int log_block(int device)
{
	volatile unsigned char label[2048];

	label[0] = (unsigned char)checksum();
	block[0] = label[0];
	return store(device) + label[0] - block[0];
}

int main(int argc, char **argv)
{
	int device = argc == 2 ? open(argv[1], O_WRONLY | O_DIRECT) : -1;

	for (int i = 0; i < BLOCKS; i++) {
		if (!log_block(device)) {
			perror("logger DEVICE");
			return 1;
		}
	}
	return 0;
}
