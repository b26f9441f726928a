/* What gives way as a backlog of records nears its limit: stack copies first, then samples. */
#pragma once

#include "base/types.h"

#define SHORT_COPY (4 * KIB)
#define SHORTEST_COPY KIB

struct pressure_counts {
	u64 shortened; /* samples that lost a part of their stack copy */
	u64 dropped;   /* samples, and records of context switches */
};

/* How many bytes of its stack copy a sample may keep. */
static inline size_t pressure_longest_copy(size_t backlog, size_t limit)
{
	return backlog < limit / 3 * 2   ? SIZE_MAX
	       : backlog < limit / 8 * 7 ? SHORT_COPY
					 : SHORTEST_COPY;
}

static inline bool pressure_drops_samples(size_t backlog, size_t limit)
{
	return backlog >= limit;
}

/* Whether the room that is kept for mappings and tasks is used up as well. */
static inline bool pressure_opens_gap(size_t backlog, size_t limit)
{
	return backlog >= limit / 2 * 3;
}
