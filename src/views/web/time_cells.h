/* The weight of each stack in each of a limited number of equal steps of time. */
#pragma once

#include "stacks/stack_set.h"

struct time_cell {
	u64 stack_and_step; /* 32 bits each */
	struct weight weight;
};

struct time_cells {
	u64 start, step_length;
	u32 step_count;
	VEC(struct time_cell) cells; /* by stack, then step; none is empty */
};

/*
 * `set` keeps its samples. Steps are made longer until there are at most `limit` cells, or few
 * steps. Time off the CPU is spread over the steps that it lasted, and counts as a sample in the
 * last.
 */
void time_cells_build(struct time_cells *cells, const struct stack_set *set, size_t limit);
