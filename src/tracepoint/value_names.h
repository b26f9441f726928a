/* The names that a print format gives to the values and the bits of its fields. */
#pragma once

#include "tracepoint/tracepoint.h"

struct value_name {
	const struct trace_field *field;
	u64 value;
	struct bytes name;
	bool is_flag;
	struct bytes separator; /* between flags */
};

typedef void value_name_visitor(void *context, const struct value_name *entry);

void trace_format_visit_value_names(const struct trace_format *format, value_name_visitor *visit,
				    void *context);
