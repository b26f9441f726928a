/* Writing a TRACING_DATA section around one event format. */
#pragma once

#include "tracepoint/tracepoint.h"

struct test_kernel {
	bool big_endian;
	u8 long_size;
	const char *strings; /* the printk_formats file, or NULL */
};

/* The caller frees the buffer. */
struct buffer tracing_section(struct test_kernel kernel, struct bytes format);
struct error *parse_format_file(struct test_kernel kernel, struct bytes format,
				struct tracing_data **data);
void store_number(u8 *at, u64 value, unsigned size, bool big_endian);
