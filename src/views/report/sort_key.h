/* The names that --sort and --fields take: what rows are told apart by, and what is summed. */
#pragma once

#include "profile/profile.h"
#include "stacks/stack_table.h"

enum sum {
	SUM_PERIOD,
	SUM_SAMPLES,
	SUM_CHILDREN, /* the period of all samples that have the row anywhere in their stack */
	SUM_KERNEL,
	SUM_USER,
	SUM_GUEST_KERNEL,
	SUM_GUEST_USER,
	SUM_COUNT
};

enum key_source {
	SOURCE_SUM,
	SOURCE_FRAME, /* the row's frame key: where the sample fell, or one of its callers */
	/* From here on, a key has a value of its own in each row. */
	SOURCE_COMM,
	SOURCE_TASK,
	SOURCE_PID,
	SOURCE_CPU,
	SOURCE_TIME,
	SOURCE_IP,
	SOURCE_PARENT,
	SOURCE_TRACE,
	SOURCE_TRACE_FIELD,
	/* From here on, all the fields of a sample must be decoded. */
	SOURCE_WEIGHT,
	SOURCE_SECOND_WEIGHT,
	SOURCE_THIRD_WEIGHT,
	SOURCE_CODE_PAGE_SIZE,
	SOURCE_DATA_PAGE_SIZE,
	/* From here on, the value is that of a branch. */
	SOURCE_BRANCH_FROM,
	SOURCE_BRANCH_TO,
	SOURCE_MISPREDICTED,
	SOURCE_IN_TRANSACTION,
	SOURCE_ABORTED,
	SOURCE_CYCLES,
};

enum cell_kind {
	/* Sums */
	VALUE_SHARE,
	VALUE_TOTAL,
	/* Frame keys */
	VALUE_DSO,
	VALUE_FUNCTION,
	VALUE_FUNCTION_OFFSET,
	VALUE_FUNCTION_SIZE,
	VALUE_LINE,
	VALUE_FILE,
	/* `name` */
	VALUE_NAME,
	VALUE_TRACE,
	VALUE_TRACE_FIELD,
	/* `task` */
	VALUE_TASK,
	/* `number` */
	VALUE_PROCESS,
	VALUE_CPU,
	VALUE_TIME,
	VALUE_ADDRESS,
	VALUE_NUMBER,
	VALUE_NUMBER_PER_SAMPLE, /* shown multiplied by the row's samples */
	VALUE_PAGE_SIZE,
	VALUE_CYCLES,
};

struct key_type {
	const char *name, *heading;
	enum key_source source;
	enum cell_kind kind;
	enum sum sum;
};

struct key {
	const struct key_type *type;
	u32 slot; /* among a row's values */
	/* SOURCE_TRACE_FIELD: by event, NULL for those that lack it. */
	VEC(const struct trace_field *) fields;
	bool is_raw;
};

typedef VEC(struct key *) key_list;

/* Appends the keys that one word of --sort stands for. The caller frees each. */
struct error *keys_parse(const char *word, const struct profile *profile, key_list *keys);
bool keys_are_equal(const struct key *left, const struct key *right);
void key_free(struct key *key);

/* What its frame keys must keep; 0 if its values are not frame keys. */
unsigned key_facets(const struct key *key);

static inline bool key_has_slot(const struct key *key)
{
	return key->type->source > SOURCE_FRAME;
}

static inline const struct trace_field *key_trace_field(const struct key *key,
							const struct event *event)
{
	return event->index < key->fields.count ? key->fields.items[event->index] : NULL;
}
