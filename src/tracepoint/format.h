/* One event's format file, as the rest of this folder sees it. */
#pragma once

#include "base/arena.h"
#include "base/map.h"
#include "base/once.h"
#include "tracepoint/tracepoint.h"

/* What all formats of a recording share. */
struct traced_kernel {
	bool big_endian;
	u8 long_size;
	struct map strings; /* the kernel's constant strings, by address */
};

struct event_format {
	struct trace_format view; /* first, so that either pointer gives the other */
	const struct traced_kernel *kernel;
	const char *print_source; /* what follows "print fmt:" */
	struct arena arena;
	struct once compiled;
	const struct print_program *program; /* NULL if the source cannot be compiled */
};

static inline struct event_format *event_format_of(const struct trace_format *format)
{
	return (struct event_format *)format;
}

struct error *event_format_parse(struct bytes text, const char *system,
				 const struct traced_kernel *kernel, struct event_format **result);
void event_format_free(struct event_format *format);

/* The size of a kernel's long, from its header_page file. 0 if the file does not tell. */
u8 header_page_long_size(struct bytes text);

/* All of a field's bytes, NULs too. */
struct bytes field_storage(const struct trace_field *field, struct bytes raw, bool big_endian);
