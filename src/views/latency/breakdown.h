/* A span's time, divided by what its thread did and by the causes of that. */
#pragma once

#include "profile/profile.h"
#include "profile/timing/named_span.h"

enum time_use {
	USE_RUNNING,
	USE_WAITING,
	USE_SLEEPING,
	USE_INTERRUPTS,
	TIME_USES
};

/* Its texts are safe for a terminal. Each may be empty. */
struct time_cause {
	/* By use: a sampled stack; who had the CPU; who woke the thread; an interrupt. */
	const char *text;
	const char *stack, *waker_stack; /* of a sleep */
	u64 time;                        /* 0 for a sampled stack */
	u64 count;
};

typedef VEC(struct time_cause) cause_list;

/* Zeroed at first. The times add up to the span's duration. */
struct breakdown {
	u64 times[TIME_USES];
	cause_list causes[TIME_USES];
	bool has_interrupt_events, has_only_some_tasks;
	struct interner texts, cause_keys[TIME_USES];
};

/* The span must have no loss in it, as none from a span reader has. */
struct error *breakdown_read(struct breakdown *breakdown, struct profile *profile,
			     const struct named_span *span, unsigned max_stack);
void breakdown_free(struct breakdown *breakdown);
