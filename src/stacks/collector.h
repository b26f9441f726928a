/*
 * One worker's way to sum samples into a table of stacks. It remembers what each location became,
 * and keeps its sums private, so it seldom takes the table's lock.
 */
#pragma once

#include "profile/profile.h"
#include "stacks/stack_table.h"

/* What a table keeps of the frames of samples. */
struct stack_shape {
	unsigned row_facets, node_facets;
	unsigned path_facets; /* FACET_FULL_*_PATH, for all frame keys */
	bool expands_inlines, hide_unresolved, callers_first;
	bool callers_have_rows;
	const struct filter *row_filter; /* that callers must pass to have rows; may be NULL */
};

/* The ids of a location's frame key and frame, plus one; 0 until first needed. */
struct known_location {
	u32 frame_key, frame;
};

/* Zeroed but for the first two members when empty. */
struct collector {
	struct stack_table *table;
	struct stack_shape shape;
	struct stack_sums sums;

	VEC(struct known_location) by_location, by_unmapped;
	struct known_location anywhere; /* stands for all where rows have no facets */
	struct interner unmapped;       /* address and mode */
	struct interner keys, names;
	VEC(u32) table_keys;       /* by id in `keys` */
	string_list table_names;   /* by id in `names` */
	struct frame_key last_key; /* a location's row and its node mostly have the same key */
	u32 last_id_plus_one;
	VEC(u32) calls;

	/* Stacks wait here to be looked up together, each at a multiple of 8. */
	struct buffer waiting;
	struct bytes stacks[INTERNER_MANY]; /* only their sizes, since `waiting` may move */
	struct weight weights[INTERNER_MANY];
	size_t waiting_count;

	bool allows_twins; /* gathering may leave a few stacks in the table twice, to save time */
	bool lists_stack_ids;
	VEC(u32) stack_ids; /* of each stack that was added; the table's after collector_gather() */
};

/* The table's copy of a name. */
const char *collector_name(struct collector *collector, const char *name);
/* The id of frame_key_of() in the table. */
u32 collector_key(struct collector *collector, const struct sample *sample,
		  const struct frame *frame, u32 depth, unsigned facets);

/*
 * Adds one sample of `period`, which fell at `place`. `frames` are innermost first. The caller
 * fills in the labels before its next call, and counts the sample in `sums.totals`.
 */
struct stack_head *collector_add(struct collector *collector, const struct sample *sample,
				 const struct frame *place, const struct frame *frames,
				 size_t frame_count, u64 period);
/* Moves the sums to the table. Not while any worker adds to it. */
void collector_gather(struct collector *collector);
void collector_free(struct collector *collector);

static inline void label_with_comm(struct stack_head *head, union stack_label *label,
				   const struct sample *sample)
{
	label->number = 0;
	head->lacks_comm = !sample->comm_is_known;
	if (sample->comm_is_known)
		label->name = sample->comm;
	else
		label->task = sample->task;
}
