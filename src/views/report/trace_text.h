/* The values of the keys that come from a tracepoint's fields. */
#pragma once

#include "tracepoint/tracepoint.h"

/* Appends " NAME=VALUE" for each field, without regard to the print format. */
void trace_text_raw(const struct trace_format *format, struct bytes raw, struct buffer *out);

/*
 * Appends one field. A number is shown as it is after "NAME=" in `printed`, the output of the
 * print format, if that is given and has it.
 */
void trace_text_field(const struct trace_format *format, const struct trace_field *field,
		      struct bytes raw, const char *printed, struct buffer *out);
