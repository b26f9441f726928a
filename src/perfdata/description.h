/* What a recording says about itself, whether in a file's header or in a pipe's first records. */
#pragma once

#include "perfdata/recording.h"
#include "perfdata/supplements.h"

/* `offset` is for messages. `ids` are u64s. */
struct error *description_add_event(struct recording *recording, struct bytes attr,
				    struct bytes ids, u64 offset);
/* Keeps a copy of `content`, and parses the features that reading needs. */
struct error *description_add_feature(struct recording *recording, u64 feature,
				      struct bytes content, u64 offset);
/* Takes what there is to take from one of a pipe's records. */
struct error *description_add_record(struct recording *recording, const struct record *record);
/* Checks that the events can be told apart, and settles their groups. */
struct error *description_finish(struct recording *recording);

/*
 * Takes a RECORD_HEADER_EVENT_TYPE, which may hold a piece of a feature section. Attachments that
 * come this way go to `supplements` unless that is NULL.
 */
struct error *description_add_piece(struct recording *recording, const struct record *record,
				    struct supplements *supplements);
struct error *description_replace_attachments(struct recording *recording,
					      const struct supplements *supplements);
