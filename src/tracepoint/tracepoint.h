/* Tracepoint formats from a recording, and the fields of their samples. Thread-safe once parsed. */
#pragma once

#include "base/buffer.h"
#include "base/error.h"

struct trace_field {
	const char *name;
	const char *type; /* as the format spells it */
	u32 offset, size;
	u32 element_size; /* of an array; else 0 */
	bool is_signed, is_string;
	bool is_dynamic, is_relative; /* __data_loc and __rel_loc */
	bool is_common;
};

struct trace_format {
	const char *system, *name;
	u64 id;
	const struct trace_field *fields;
	size_t field_count;
	bool big_endian;
};

/* Names kernel addresses for %ps and __print_function. Gives NULL if it cannot. */
struct kernel_address_symbolizer {
	const char *(*name)(void *context, u64 address, u64 *symbol_start, const char **module);
	void *context;
};

struct tracing_data;

/* Parses the TRACING_DATA section. Keeps no pointer into `bytes`. */
struct error *tracing_data_parse(struct bytes bytes, struct tracing_data **data);
void tracing_data_free(struct tracing_data *data);
/* By the event's attr.config. NULL if there is none. */
const struct trace_format *tracing_data_format(const struct tracing_data *data, u64 id);

/* NULL if there is none. */
const struct trace_field *trace_format_field(const struct trace_format *format, const char *name);

/* In these, `raw` is the sample's RAW data. A field that lies outside it is zero or empty. */
u64 trace_field_number(const struct trace_format *format, const struct trace_field *field,
		       struct bytes raw); /* sign-extended if signed */
/* A string stops before its NUL. */
struct bytes trace_field_bytes(const struct trace_format *format, const struct trace_field *field,
			       struct bytes raw);

/* Appends the fields as perf prints them, safe for a terminal. `symbolizer` may be NULL. */
void trace_format_print(const struct trace_format *format, struct bytes raw,
			const struct kernel_address_symbolizer *symbolizer, struct buffer *out);
