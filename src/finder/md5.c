#include "finder/md5.h"

#include "base/cursor.h"

#define BLOCK_SIZE 64
#define STEPS 64
#define STEPS_PER_ROUND 16

/* The whole part of 2^32 * |sin(step + 1)|. */
static const u32 sines[STEPS] = {
	0xd76aa478, 0xe8c7b756, 0x242070db, 0xc1bdceee, 0xf57c0faf, 0x4787c62a, 0xa8304613,
	0xfd469501, 0x698098d8, 0x8b44f7af, 0xffff5bb1, 0x895cd7be, 0x6b901122, 0xfd987193,
	0xa679438e, 0x49b40821, 0xf61e2562, 0xc040b340, 0x265e5a51, 0xe9b6c7aa, 0xd62f105d,
	0x02441453, 0xd8a1e681, 0xe7d3fbc8, 0x21e1cde6, 0xc33707d6, 0xf4d50d87, 0x455a14ed,
	0xa9e3e905, 0xfcefa3f8, 0x676f02d9, 0x8d2a4c8a, 0xfffa3942, 0x8771f681, 0x6d9d6122,
	0xfde5380c, 0xa4beea44, 0x4bdecfa9, 0xf6bb4b60, 0xbebfbc70, 0x289b7ec6, 0xeaa127fa,
	0xd4ef3085, 0x04881d05, 0xd9d4d039, 0xe6db99e5, 0x1fa27cf8, 0xc4ac5665, 0xf4292244,
	0x432aff97, 0xab9423a7, 0xfc93a039, 0x655b59c3, 0x8f0ccc92, 0xffeff47d, 0x85845dd1,
	0x6fa87e4f, 0xfe2ce6e0, 0xa3014314, 0x4e0811a1, 0xf7537e82, 0xbd3af235, 0x2ad7d2bb,
	0xeb86d391,
};

static const struct md5_round {
	u8 first_word, word_stride;
	u8 rotations[4];
} rounds[] = {
	{ 0, 1, { 7, 12, 17, 22 } },
	{ 1, 5, { 5, 9, 14, 20 } },
	{ 5, 3, { 4, 11, 16, 23 } },
	{ 0, 7, { 6, 10, 15, 21 } },
};

static u32 mix(unsigned round, u32 b, u32 c, u32 d)
{
	switch (round) {
	case 0:
		return (b & c) | (~b & d);
	case 1:
		return (b & d) | (c & ~d);
	case 2:
		return b ^ c ^ d;
	default:
		return c ^ (b | ~d);
	}
}

static void add_block(u32 state[4], const u8 *block)
{
	u32 a = state[0], b = state[1], c = state[2], d = state[3];

	for (unsigned step = 0; step < STEPS; step++) {
		const struct md5_round *round = &rounds[step / STEPS_PER_ROUND];
		size_t word = (round->first_word + step * round->word_stride) % STEPS_PER_ROUND;
		unsigned rotation = round->rotations[step % 4];
		u32 sum = a + mix(step / STEPS_PER_ROUND, b, c, d) + sines[step] +
			  load_u32(block + word * sizeof(u32), false);

		a = d;
		d = c;
		c = b;
		b += sum << rotation | sum >> (32 - rotation);
	}
	state[0] += a;
	state[1] += b;
	state[2] += c;
	state[3] += d;
}

struct md5 md5_of(struct bytes content)
{
	u32 state[4] = { 0x67452301, 0xefcdab89, 0x98badcfe, 0x10325476 };
	size_t left = content.size % BLOCK_SIZE, whole = content.size - left;
	size_t tail_size = ROUND_UP(left + 1 + sizeof(u64), BLOCK_SIZE);
	u8 tail[2 * BLOCK_SIZE] = { 0 };
	struct md5 sum;

	for (size_t at = 0; at < whole; at += BLOCK_SIZE)
		add_block(state, content.data + at);
	if (left)
		memcpy(tail, content.data + whole, left);
	tail[left] = 0x80;
	store_u64(tail + tail_size - sizeof(u64), (u64)content.size * 8, false);
	for (size_t at = 0; at < tail_size; at += BLOCK_SIZE)
		add_block(state, tail + at);
	for (size_t i = 0; i < ARRAY_SIZE(state); i++)
		store_u32(sum.bytes + i * sizeof(u32), state[i], false);
	return sum;
}
