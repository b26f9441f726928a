/* Adding one table of stacks to another, and letting old samples decay. */
#pragma once

#include "base/error.h"
#include "stacks/stack_table.h"

/*
 * `into` copies all that it needs, so it outlasts `from` and its profile. The two must have the
 * same kinds of labels, unless `into` is empty, and must number their events alike.
 */
struct error *stack_table_merge(struct stack_table *into, const struct stack_table *from)
	MUST_CHECK;

/*
 * Ages `top`'s table: drops each sample with a chance of one in eight, so shares stay as they are,
 * and frees what only those needed. `draws` is the random generator's state.
 */
struct error *stack_table_decay(struct stack_table *table, u64 *draws) MUST_CHECK;
/* What such decay leaves of one weight. */
struct weight weight_decayed(struct weight weight, u64 *draws);
