/* Records other than samples, as text. */
#pragma once

#include "base/buffer.h"
#include "perfdata/recording.h"

/*
 * Appends "PERF_RECORD_MMAP2 ..." and a newline, as script's --show-*-events flags print it after
 * the task and time. A few types, such as NAMESPACES, take more than one line. Thread-safe.
 */
void record_describe(const struct recording *recording, const struct record *record,
		     struct buffer *out);

/* For record_describe(): what follows the name of a record that the recorder made. */
void tool_record_describe(const struct recording *recording, const struct record *record,
			  struct cursor *body, struct buffer *out);
