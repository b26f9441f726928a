/* The table of each thread's calls, for -s. */
#pragma once

#include "views/trace/line.h"
#include "views/trace/options.h"

/* Zeroed at first, but for the options. */
struct call_summary {
	const struct trace_options *options;
	VEC(struct thread_summary *) threads; /* by a line's `thread_index`; NULL for some */
};

void call_summary_add(struct call_summary *summary, const struct trace_line *line);
/* Of the line only its thread is read. */
void call_summary_add_runtime(struct call_summary *summary, const struct trace_line *line,
			      u64 nanoseconds);
void call_summary_print(const struct call_summary *summary, struct buffer *out);
void call_summary_free(struct call_summary *summary);
