/* A compiled print format: a list of steps, each some fixed text and then one conversion. */
#pragma once

#include "tracepoint/expression.h"

#define NO_PRECISION (-1)
#define WIDEST_FIELD 4096

enum conversion {
	CONVERT_NOTHING,
	CONVERT_UNKNOWN,
	CONVERT_PLAIN_INT,    /* "%d" */
	CONVERT_PLAIN_STRING, /* "%s" of a field */
	CONVERT_DECIMAL,
	CONVERT_HEX,
	CONVERT_BY_PRINTF, /* an integer with rarer flags */
	CONVERT_CHARACTER,
	CONVERT_STRING,
	CONVERT_POINTER,
	CONVERT_POINTEE
};

struct print_step {
	struct bytes text; /* safe to print */
	enum conversion conversion;
	struct integer_type type;
	bool left_aligned, zero_padded;
	int width, precision;
	const struct expression *value;
	const struct expression *width_value, *precision_value; /* for a star */
	const char *detail; /* the extension of a %p, or the format for printf */
};

struct print_program {
	const struct print_step *steps;
	size_t count;
};

/* NULL if the format cannot be compiled. The program lives in the format's arena. */
const struct print_program *print_program_compile(struct event_format *format);

/* Compiles it on first use. Thread-safe. */
static inline const struct print_program *print_program_of(struct event_format *format)
{
	if (once_begin(&format->compiled)) {
		format->program = print_program_compile(format);
		once_end(&format->compiled);
	}
	return format->program;
}
