/*
 * Distinct stacks with their weights: what report, top, the exports and diff are made from. A stack
 * is an event, some labels and a list of frames; a frame is the frame keys of the calls at one
 * address. All ids, and the order of the stacks, depend on timing and must not reach any output.
 */
#pragma once

#include "base/map.h"
#include "stacks/frame_key.h"
#include "stacks/weight.h"

enum label_kind {
	LABEL_NUMBER,
	LABEL_NAME,
	LABEL_COMM, /* a name, or the task where the stack `lacks_comm` */
	LABEL_TASK,
	LABEL_FRAME_KEY, /* its id is the number */
	LABEL_KIND_COUNT
};

/* Unused bytes are zero, and equal names are equal pointers, so labels can be hashed. */
union stack_label {
	u64 number;
	const char *name;
	const struct task *task;
};

/* How a stack starts. The ids of its frames follow the labels. */
struct stack_head {
	u16 event; /* its index in the recording */
	u8 mode;
	bool lacks_comm; /* the task had no name yet, but may get one later */
	u32 frame_key;   /* of the sampled address */
	union stack_label labels[];
};

struct table_stack {
	const struct stack_head *head;
	const u32 *frames;
	size_t frame_count;
	struct weight weight;
};

/* More than one call where some were inlined, and none if the frame is hidden. */
struct table_frame {
	u32 count;
	const u32 *nodes; /* each call's frame key in a call graph */
	const u32 *rows;  /* and that of its row in a histogram; NO_FRAME_KEY if it has none */
};

/* The part of a table that each worker has a private one of. */
struct stack_sums {
	struct interner stacks;
	VEC(struct weight) weights; /* by id in `stacks` */
	VEC(struct weight) totals;  /* by event; hidden samples count here only */
};

/* Zeroed when empty. */
struct stack_table {
	VEC(u8) label_kinds; /* enum label_kind, for each label of a stack */
	struct stack_sums sums;
	struct interner names, frame_keys, frames;
	pthread_mutex_t lock; /* for those three */

	/* The tasks, comms and dsos of collected stacks stay the profile's. These are its dsos. */
	struct dsos *borrowed_dsos;
	/* What merged and loaded stacks point at instead. */
	struct dsos dsos;
	struct map tasks; /* by tid */
	struct arena arena;
};

/* These give the table's own copy, or its id, and are thread-safe. */
const char *stack_table_add_name(struct stack_table *table, const char *name);
/* Points `key`, whose padding must be zero, at the copies of its names. */
u32 stack_table_add_key(struct stack_table *table, struct frame_key *key);
/* `calls` holds `count` nodes, then `count` rows. */
u32 stack_table_add_frame(struct stack_table *table, const u32 *calls, u32 count);
void stack_table_free(struct stack_table *table);

/* Adds to the weights of up to INTERNER_MANY stacks, but not to the totals. Gives their ids. */
void stack_sums_add(struct stack_sums *sums, const struct bytes *stacks,
		    const struct weight *weights, size_t count, u32 *ids);
void stack_sums_free(struct stack_sums *sums);

static inline size_t stack_table_count(const struct stack_table *table)
{
	return table->sums.weights.count;
}

/* In bytes, with the labels. */
static inline size_t stack_size(const struct stack_table *table, size_t frame_count)
{
	return sizeof(struct stack_head) + table->label_kinds.count * sizeof(union stack_label) +
	       frame_count * sizeof(u32);
}

static inline u32 *stack_frames(const struct stack_table *table, const struct stack_head *head)
{
	return (u32 *)&head->labels[table->label_kinds.count];
}

static inline struct table_stack stack_table_stack(const struct stack_table *table, size_t id)
{
	struct bytes bytes = table->sums.stacks.keys.items[id];
	const struct stack_head *head = (const void *)bytes.data;

	return (struct table_stack){ head, stack_frames(table, head),
				     (bytes.size - stack_size(table, 0)) / sizeof(u32),
				     table->sums.weights.items[id] };
}

static inline struct table_frame stack_table_frame(const struct stack_table *table, u32 id)
{
	struct bytes bytes = table->frames.keys.items[id];
	const u32 *calls = (const void *)bytes.data;
	u32 count = (u32)(bytes.size / (2 * sizeof(u32)));

	return (struct table_frame){ count, calls, calls + count };
}

static inline const struct frame_key *stack_table_key(const struct stack_table *table, u32 id)
{
	return (const void *)table->frame_keys.keys.items[id].data;
}

static inline struct weight stack_table_total(const struct stack_table *table, size_t event)
{
	return event < table->sums.totals.count ? table->sums.totals.items[event]
						: (struct weight){ 0 };
}

/* The name in a LABEL_COMM. Only once the pass is over. */
static inline const char *stack_comm(const struct stack_head *head, union stack_label label)
{
	return head->lacks_comm ? label.task->first_name ?: label.task->name : label.name;
}
