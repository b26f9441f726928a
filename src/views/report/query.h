/* What a view asks of a profile: its columns, their order, and the shape of its call graphs. */
#pragma once

#include <regex.h>

#include "sys/ids.h"
#include "views/report/sort_key.h"

enum graph_style {
	GRAPH_NONE,
	GRAPH_ABSOLUTE,
	GRAPH_FRACTAL, /* shares and the threshold are relative to the node above */
	GRAPH_FLAT,
	GRAPH_FOLDED,
};

enum graph_order {
	GRAPH_ORDER_DEFAULT,
	GRAPH_CALLER_FIRST,
	GRAPH_CALLEE_FIRST,
};

enum graph_key {
	GRAPH_BY_FUNCTION,
	GRAPH_BY_ADDRESS,
	GRAPH_BY_LINE,
};

enum graph_value {
	GRAPH_PERCENT,
	GRAPH_PERIOD,
	GRAPH_COUNT,
};

struct graph_options {
	enum graph_style style;
	enum graph_order order;
	enum graph_key key;
	enum graph_value value;
	double threshold; /* in percent */
	u32 limit;        /* of branches shown side by side; 0 for none */
};

static inline bool graph_lists_stacks(const struct graph_options *graph)
{
	return graph->style == GRAPH_FLAT || graph->style == GRAPH_FOLDED;
}

/* Changes what the value of -g mentions. */
struct error *graph_options_parse(struct graph_options *graph, const char *text);

struct query_options {
	const char *sort, *fields; /* lists with commas; after a '+' they add to the default */
	const char *default_keys;  /* NULL for those of report */
	bool show_samples, show_period, show_modes;

	bool children, inlines;
	u32 max_stack;
	struct graph_options graph;
	const char *parent; /* a regular expression */
	bool needs_parent;  /* hides the samples that have none */
	const char *leaf;   /* a regular expression for the functions whose callees are ignored */

	bool branches;       /* count the branches in samples, instead of the samples */
	bool branch_history; /* a sample's branches are the inner end of its stack */
	bool by_weight;      /* a sample counts as its latency, and not as its period */
	bool by_latency;     /* a sample's period is shared among the threads that ran meanwhile */
	const char *parallelism; /* hides the samples with other numbers of them: "1,4-8" */
	bool recorded_groups, one_group;
	bool keeps_empty; /* events without samples get a table or a column, too */
	u32 sort_member;  /* which event of a group orders the rows */

	double percent_limit;
	const char *symbol_part; /* only the rows whose symbol holds this */
	u64 count_limit;         /* unless 0, only the rows with more samples of their own */
	bool relative;           /* what filters hide does not count toward the total */
	bool hide_unresolved;
	u64 time_quantum; /* in nanoseconds */
	bool raw_trace, full_dso_paths, full_source_paths;
};

struct query_options query_defaults(void);
/* Whether `sort` or `fields` was given, and without a '+'. */
bool replaces_default(const char *list);

/* A column that a filter has left with one value. */
struct fixed_column {
	const struct key *key;
	const char *label, *value;
};

struct query {
	struct profile *profile;
	struct query_options options; /* settled: what the recording cannot give is turned off */

	key_list keys; /* each one once */
	key_list columns, order;
	key_list valued; /* those that have a slot, by slot */
	VEC(struct fixed_column) fixed_columns;

	unsigned row_facets, node_facets;
	bool filters_callers; /* rows for callers must pass the filter on files and symbols, too */
	bool decodes_fields, needs_stacks;
	bool has_parent, ignores_callees;
	regex_t parent, leaf;
	bool needs_parallelism;
	id_set parallelism;         /* empty for any */
	struct cpu_sockets sockets; /* if they are a key */
};

/* Free the query after a failure, too. */
struct error *query_init(struct query *query, struct profile *profile,
			 const struct query_options *options);
void query_free(struct query *query);
/* The NEED_* of the pass that answers it. */
unsigned query_needs(const struct query *query);
/* Whether that pass may have `sums_repeats`. */
bool query_ignores_repeats(const struct query *query);

bool recording_has_stacks(const struct recording *recording);
bool recording_has_branches(const struct recording *recording);
bool recording_has_groups(const struct recording *recording);
