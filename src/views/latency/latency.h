/* `afar latency report`: how long the spans of each kind took, and why one of them was slow. */
#pragma once

#include "profile/profile.h"
#include "text/text_writer.h"

struct span_report_options {
	unsigned kinds;   /* a bit for each enum span_kind */
	const char *name; /* a shell pattern, or NULL */
	unsigned slowest; /* how many of each kind are listed */
	unsigned max_stack;
	unsigned explained; /* the number of a listed span, to be explained in place of all else; or
			       0 */
};

struct error *latency_print(struct profile *profile, const struct span_report_options *options,
			    text_writer *write);
