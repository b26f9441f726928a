/* Stacks merged by the names in them, from one recording or from two. */
#pragma once

#include "stacks/stack_set.h"

enum flame_side {
	FLAME_SHOWN, /* gives the widths */
	FLAME_BASELINE,
	FLAME_SIDES
};

struct flame_weights {
	struct weight sides[FLAME_SIDES];
};

/* Set the first five members, add stacks, and finish it. */
struct flame_graph {
	enum weighting weighting;
	bool starts_at_thread; /* the thread's name comes before each stack */
	bool by_name_alone;    /* kernel, user and inlined code of one name are one function */
	bool merges_clones;    /* "parse.constprop.0" is "parse" */
	bool compares_ratio;   /* of the periods, and not the shares, if there is a baseline */

	/* Equal names in different DSOs are one function, so that builds can be compared. */
	VEC(struct named_function) functions;
	struct path_tree tree;             /* once finished: siblings by name */
	VEC(struct flame_weights) weights; /* by path: of the stacks that end there */
	struct flame_weights totals;
	const struct event *event; /* of the side that is shown */

	char *filter_notes[FLAME_SIDES]; /* see filter_note() */

	bool has_baseline; /* so it is drawn as a difference */
	/* Multiplies the baseline before it is compared. */
	double baseline_scale;

	struct interner identities;
	struct buffer identity;
};

static inline void flame_weights_add(struct flame_weights *sum, const struct flame_weights *more)
{
	for (int side = 0; side < FLAME_SIDES; side++)
		weight_add(&sum->sides[side], more->sides[side]);
}

/* `set` is by function, and must outlive the graph. */
void flame_graph_add(struct flame_graph *graph, const struct stack_set *set, u32 event,
		     enum flame_side side);
void flame_graph_finish(struct flame_graph *graph);
void flame_graph_free(struct flame_graph *graph);

/* What a difference shows, as a sentence. */
const char *flame_graph_measure(const struct flame_graph *graph);
/* From -1, for what is only in the baseline, through 0 to 1, for what is new. */
double flame_graph_change(const struct flame_graph *graph, const struct flame_weights *weights);
