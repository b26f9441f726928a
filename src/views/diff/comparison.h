/* Two profiles side by side, and which of their differences are more than noise. */
#pragma once

#include "stacks/stack_set.h"

/* That the intervals of all rows of all tables hold at once. */
#define COMPARISON_CONFIDENCE 0.99

enum side {
	SIDE_OLD,
	SIDE_NEW,
	SIDE_COUNT
};

enum measure {
	MEASURE_DELTA_BY_SIZE,
	MEASURE_DELTA, /* of the shares, in percentage points */
	MEASURE_RATIO, /* of the periods */
};

struct comparison_options {
	enum measure measure;
	bool by_thread, by_dso, by_function;
};

struct evidence {
	double period;
	double squares; /* of each sample's period: the variance of `period` */
	u64 samples;
};

struct compared_row {
	const char *thread, *dso, *function; /* "" unless it is a key */
	bool in_kernel;
	double dso_period; /* of the stack that `dso` was taken from */
	struct evidence sides[SIDE_COUNT];

	double change;    /* by the measure; infinite for the ratio of a new row */
	double low, high; /* its confidence interval */
	bool is_noise;
};

struct comparison {
	struct comparison_options options;
	const struct event *events[SIDE_COUNT];
	struct evidence totals[SIDE_COUNT];
	VEC(struct compared_row) rows;
	struct interner keys, names;
};

struct event_pair {
	u32 sides[SIDE_COUNT];
};

typedef VEC(struct event_pair) event_pairs;

/* Matches the events that have samples by name. Two lone events match whatever their names. */
event_pairs comparison_pair_events(const struct stack_set sets[SIDE_COUNT]);

/*
 * Set the options first. The sets must outlive the comparison. `table_count` is how many pairs of
 * events are compared in all.
 */
void comparison_build(struct comparison *comparison, const struct stack_set sets[SIDE_COUNT],
		      struct event_pair events, size_t table_count);
void comparison_free(struct comparison *comparison);

/* In percent. */
double comparison_share(const struct comparison *comparison, const struct compared_row *row,
			enum side side);
/* How much a row has grown, in percentage points or, for ratios, in percent. */
double comparison_growth(const struct comparison *comparison, const struct compared_row *row);
