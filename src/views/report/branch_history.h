/* --branch-history: the branches that led to a sample, as the inner end of its stack. */
#pragma once

#include "profile/pass.h"

typedef VEC(struct frame) history_frames;

/*
 * Replaces `frames` by the target and source of each branch, newest first, and then the sample's
 * callers. The rounds of a loop count once, so that they do not tell samples apart.
 */
void branch_history_of(struct batch *batch, const struct sample *sample,
		       const struct sample_fields *fields, history_frames *frames);
