/* How some durations are spread, as text. */
#pragma once

#include "base/buffer.h"

struct distribution {
	const char *name;
	u64 total;
	VEC(u64) durations;
};

static inline void distribution_add(struct distribution *distribution, u64 duration)
{
	distribution->total += duration;
	vec_push(&distribution->durations, duration);
}

void distribution_print_heading(struct buffer *out);
/* Sorts the durations, of which there must be one. */
void distribution_print_row(struct distribution *distribution, struct buffer *out);
/* After its row. */
void distribution_print_histogram(const struct distribution *distribution, struct buffer *out);
