/*
 * A recording's table of stacks, put in order of content: what exports and diff are made from. It
 * counts the samples that `report` shows.
 */
#pragma once

#include "stacks/calls.h"
#include "stacks/folded_stacks.h"
#include "stacks/named_function.h"
#include "stacks/path_tree.h"
#include "stacks/stack_table.h"

#define NO_EVENT UINT32_MAX

struct stack_set_options {
	struct call_options calls;
	const struct event *event;          /* only this one; NULL for all */
	bool by_address;                    /* the steps of paths are places, and not functions */
	const struct folded_stacks *folded; /* if set, it takes the place of the samples */
	bool keeps_samples;
	bool splits_namesakes; /* overloads and other functions of one name stay apart */

	/* Sees each batch too, on any thread. May be NULL. */
	void (*observe)(void *context, const struct batch *batch);
	void *context;
};

int named_function_compare(const void *left, const void *right);
/* Compilers split and specialise a function differently from one build to the next. */
size_t length_without_clone(const char *name);

struct code_address {
	const struct frame_key *key; /* of the function that is really there */
	u64 offset;               /* in its DSO, inside the call if it is one; else the address */
	struct table_frame calls; /* outermost first */
	u32 *functions;           /* one for each call */
};

/* A thread under one of its names. */
struct named_thread {
	s32 pid, tid;
	const char *name;
};

struct weighted_stack {
	u32 event, thread, path;
	struct weight weight;
};

struct timed_sample {
	u64 time, period;
	u32 stack;
	u32 count; /* 1, but in a store */
};

struct stack_set {
	struct profile *profile;
	struct stack_set_options options;

	named_function_list functions;
	VEC(struct code_address) places; /* with `by_address` */
	VEC(struct named_thread) threads;
	struct path_tree tree;
	VEC(struct weighted_stack) stacks; /* by event, thread and path */
	VEC(struct timed_sample) samples;  /* with `keeps_samples`; by time */
	struct weight *totals;             /* by event */
	u64 first_time, last_time;         /* 0 without samples */

	struct stack_table table; /* holds the names and frames; its sums have moved to `stacks` */
};

/* Reads the recording. The profile must outlive the set. Free it after a failure, too. */
struct error *stack_set_read(struct stack_set *set, struct profile *profile,
			     const struct stack_set_options *options);
void stack_set_free(struct stack_set *set);

/* When the first sample was taken, in nanoseconds since 1970; 0 if the recording does not say. */
u64 stack_set_unix_start(const struct stack_set *set);
/* The first event from `event` on that has samples, or NO_EVENT. */
u32 stack_set_next_event(const struct stack_set *set, u32 event);

#define stack_set_for_each_event(index, set)                                \
	for (u32 index = stack_set_next_event(set, 0); (index) != NO_EVENT; \
	     (index) = stack_set_next_event(set, (index) + 1))

static inline const struct event *stack_set_event(const struct stack_set *set, u32 event)
{
	return set->profile->recording->events.items[event];
}
