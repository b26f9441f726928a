/* The text of lines, in perf's columns. Thread-safe. */
#pragma once

#include "views/trace/line.h"
#include "views/trace/options.h"

/* `lines` holds whole ones. Times count from `origin`. */
void listing_print(const struct trace_options *options, u64 origin, struct bytes lines,
		   struct buffer *out);
