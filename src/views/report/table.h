/* The answer to a query: sorted rows for each event, or for each group of events. */
#pragma once

#include "views/report/query.h"

/* A distinct stack. Those that start alike are mostly neighbours, and are then handled as one. */
struct stack {
	const u32 *frame_keys; /* in the order of the call graph; NO_FRAME_KEY follows the last */
	struct weight up_to;   /* less that of the stack before it, this is its weight */
	u32 shared;            /* so many frame keys are also the first of the stack before it */
	u32 shares_less;       /* the next stack with a smaller `shared`, unless that is 0 */
};

/* The parts of some neighbouring stacks that belong in a row's call graph. */
struct chain {
	u32 stack, count, start;
};

/* A row has a list of these. */
struct chain_block {
	struct chain_block *next;
	u32 count, capacity;
	struct chain chains[];
};

struct row {
	const union stack_label *values; /* by the slots of the query's keys */
	const struct frame_key *frame_key;
	/* Of the table's first event. NULL if no call graph would reach the threshold. */
	struct chain_block *chains;
	u32 chain_count;
	u32 longest_chain;
	u64 sums[][SUM_COUNT]; /* for each event of the table */
};

struct table {
	const struct tables *tables;
	struct event *const *events; /* of a group, those that have samples; at least one */
	u32 event_count;
	u32 sort_member; /* which of them orders the rows */
	bool is_group, is_recorded_group;
	struct weight *totals; /* for each event: what shares are shares of */
	VEC(struct row *) rows;
};

struct tables {
	const struct query *query;
	const struct stack_table *stack_table;
	VEC(struct table) all; /* in the order of the events, with or without samples */
	struct stack *stacks;
	struct arena arena;
};

/* `source` is from a histogram of `query`. It must outlive the tables, and not change meanwhile. */
void tables_build(struct tables *tables, const struct query *query,
		  const struct stack_table *source);
void tables_free(struct tables *tables);

/* The sum over its events. */
struct weight table_total(const struct table *table);
/* Whether the row reaches the query's percent limit. */
bool table_shows(const struct table *table, const struct row *row);
/* The least period that a branch of a call graph needs, unless that is a fractal one. */
u64 table_graph_threshold(const struct table *table);

/* A row with no samples, which lives as long as `arena`. */
struct row *row_new(const struct table *table, struct arena *arena);
/* For a key whose values are frame keys. */
const struct frame_key *row_frame_key(const struct table *table, const struct row *row,
				      const struct key *key);

/* Negative if `left` comes first. Larger sums do, and smaller values. */
int rows_compare_by(const struct table *table, const struct key *key, const struct row *left,
		    const struct row *right);
/* By the query's keys, then by content. */
int rows_compare(const struct table *table, const struct row *left, const struct row *right);
/* The same for sorting the rows of a table. */
int compare_row_pointers(const void *left, const void *right, void *table);
