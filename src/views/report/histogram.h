/*
 * The work that a query needs done for each sample: summing those that it cannot tell apart into a
 * table of stacks. Everything after that is done once for each distinct stack.
 */
#pragma once

#include "views/report/query.h"

struct histogram {
	const struct query *query;
	struct stack_table stacks; /* its labels are the values of the query's keys, by slot */
	struct histogram_worker *workers;
};

struct histogram *histogram_new(const struct query *query);
void histogram_free(struct histogram *histogram);

/* For profile_run(). */
struct pass histogram_pass(struct histogram *histogram);
/*
 * The table with all that the workers have summed so far, in which a stack may come more than
 * once. Not while a batch is worked on.
 */
const struct stack_table *histogram_gather(struct histogram *histogram);
