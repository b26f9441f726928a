/* What the thread of one span did during it, as text. */
#pragma once

#include "profile/profile.h"
#include "profile/timing/named_span.h"

/* Reads the recording once more. */
struct error *explain_span(struct profile *profile, const struct named_span *span,
			   unsigned max_stack, struct buffer *out);
