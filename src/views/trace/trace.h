/* Lists and sums the system calls of a recording, with the other events between them. */
#pragma once

#include "profile/profile.h"
#include "views/trace/options.h"

/* Gets the text as it is made, one call after another. */
typedef struct error *trace_writer(void *context, struct bytes text);

/* `was_cut` tells whether `most_lines` ended it before the recording's end. */
struct error *trace_show(struct profile *profile, const struct trace_options *options,
			 trace_writer *write, void *context, bool *was_cut);
