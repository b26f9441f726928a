/*
 * The spans of every kind in a recording. They come out late and only roughly in the order of their
 * ends, and none comes whose start or end is missing, or that a loss may have made too long.
 */
#pragma once

#include "profile/profile.h"
#include "profile/timing/named_span.h"

typedef void span_taker(void *context, const struct named_span *span);

struct span_reader;

/*
 * `kinds` has a bit for each kind that is wanted. It is no error if the recording has none of them,
 * but it is if their events cannot be paired. Free `*result` even then.
 */
struct error *span_reader_new(struct profile *profile, unsigned kinds, span_taker *take,
			      void *context, struct span_reader **result);
/* Fit for CLEANUP. */
void span_reader_free(struct span_reader **reader);
/* Those of the wanted kinds whose events were recorded. */
unsigned span_reader_kinds(const struct span_reader *reader);
/* Whether the event's samples are starts or ends of that kind. */
bool span_reader_pairs(const struct span_reader *reader, const struct event *event,
		       enum span_kind kind);

/* Gives all spans, in a pass of its own. Filters are the taker's to apply. */
struct error *span_reader_run(struct span_reader *reader);

/*
 * Or, in a pass of the caller's that has these needs: give it each record in order, from a
 * sequential `work`, and then finish. Leave NEED_ONLY_FIELDS out to get stacks.
 */
unsigned span_reader_needs(const struct span_reader *reader);
void span_reader_follow(struct span_reader *reader, struct batch *batch,
			const struct sample *sample);
void span_reader_finish(struct span_reader *reader);
