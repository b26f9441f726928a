/* What describes one sort key, and the sample from which its value is read. */
#pragma once

#include "perfdata/sockets.h"
#include "profile/variables.h"
#include "stacks/collector.h"
#include "views/report/key_format.h"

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
	SOURCE_SAMPLE,
	SOURCE_PARENT,
	SOURCE_FIELDS, /* all the fields of a sample must be decoded */
	SOURCE_BRANCH,
};

/* A sample, or one of its branches, while its keys are read. Each worker has one. */
struct keyed_sample {
	struct profile *profile;
	u64 time_quantum; /* in nanoseconds */
	struct collector collector;
	struct batch *batch;
	const struct sample *sample;
	const struct key *key;   /* the one being read */
	struct stack_head *head; /* where its value goes */

	const char *parent;          /* SOURCE_PARENT */
	struct sample_fields fields; /* SOURCE_FIELDS */
	struct branch branch;        /* SOURCE_BRANCH, with its ends */
	struct frame from, to;
	struct cpu_sockets sockets;
	struct variables variables;
	struct buffer printed_trace, scratch; /* the first is empty until a key needs it */
};

struct key_type {
	const char *name, *heading;
	const struct key_format *format;
	enum key_source source : 8;
	enum sum sum : 8;
	u16 member; /* SAMPLE_MEMBER(), if the key is one */
	/* `value` is zero at first. Equal names must be equal pointers: see collector_name(). */
	void (*read)(struct keyed_sample *subject, union stack_label *value);
};

struct key {
	const struct key_type *type;
	u32 slot; /* among a row's values */
	/* If it is a tracepoint's field: by event, NULL for those that lack it. */
	VEC(const struct trace_field *) fields;
	bool is_raw;
	struct key_type label_type; /* its `type`, if it is a label of a store */
};

/* What its frame keys must keep; 0 if its values are not frame keys. */
static inline unsigned key_facets(const struct key *key)
{
	return key->type->format->facets;
}

static inline bool key_has_slot(const struct key *key)
{
	return key->type->source > SOURCE_FRAME;
}

static inline const struct trace_field *key_trace_field(const struct key *key,
							const struct event *event)
{
	return event->index < key->fields.count ? key->fields.items[event->index] : NULL;
}
