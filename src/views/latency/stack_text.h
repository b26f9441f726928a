/* Stacks on one line, innermost function first. */
#pragma once

#include "profile/timing/span_reader.h"

#define STACK_NEEDS (NEED_RECORDS | NEED_UNFILTERED | NEED_STACKS | NEED_SYMBOLS)

/*
 * "f <- g", safe for a terminal, with up to `depth` functions of the kernel and as many of the
 * program. The result is one of `texts`, and empty if the sample has no frames.
 */
const char *stack_text(const struct sample *sample, unsigned depth, struct interner *texts);

bool has_stacks(const struct profile *profile);

/* A span, and the stack of its start, or for a system call of its return. */
struct stacked_span {
	struct named_span span;
	const char *stack; /* NULL if there is none */
};

typedef VEC(struct stacked_span) stacked_span_list;

/* Reads the recording once more, if it has stacks. */
struct error *span_stacks_find(struct profile *profile, const struct span_reader *reader,
			       stacked_span_list *spans, unsigned depth, struct interner *texts);
