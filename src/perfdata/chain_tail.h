/*
 * The part of the kernel's frame-pointer chain that lies beyond a sample's stack copy. perf would
 * print user frames in the call chain twice, so they are stored in the room that follows the copy's
 * valid bytes: the return addresses, `record`, and a mark plus their count.
 */
#pragma once

#include "perfdata/sample.h"

#define CHAIN_TAIL_MARK UINT64_C(0x6166617266700000) /* "afarfp" */

struct chain_tail {
	u64 record;        /* the frame pointer that leads to the first return address */
	const u8 *returns; /* a u64 for each, in the recording's byte order */
	size_t count;
};

static inline size_t chain_tail_stored_size(struct chain_tail tail)
{
	return tail.count ? (tail.count + 2) * sizeof(u64) : 0;
}

/* Empty unless afar stored one. */
static inline struct chain_tail stored_chain_tail(const struct sample_fields *fields,
						  bool big_endian)
{
	size_t start = ROUND_UP(fields->stack.size, sizeof(u64));

	if (fields->stack_capacity <= start + 2 * sizeof(u64))
		return (struct chain_tail){ 0 };

	const u8 *returns = fields->stack.data + start;
	size_t count = (size_t)(fields->stack_capacity - start) / sizeof(u64) - 2;
	const u8 *trailer = returns + count * sizeof(u64);

	if (load_u64(trailer + sizeof(u64), big_endian) != CHAIN_TAIL_MARK + count)
		return (struct chain_tail){ 0 };
	return (struct chain_tail){ load_u64(trailer, big_endian), returns, count };
}
