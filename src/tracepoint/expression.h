/* The arguments of a print format as typed trees, and their values for one sample. */
#pragma once

#include "tracepoint/format.h"
#include "tracepoint/integer.h"

/* Text from a format is followed by this many readable bytes, for add_printable(). */
#define PRINTABLE_SLACK 32

static inline void add_printable(struct buffer *out, struct bytes text)
{
	/* A copy of fixed size needs no call. */
	if (likely(text.size <= PRINTABLE_SLACK)) {
		memcpy(buffer_room(out, PRINTABLE_SLACK), text.data, PRINTABLE_SLACK);
		out->size += text.size;
	} else {
		buffer_add(out, text.data, text.size);
	}
}

enum value_kind {
	VALUE_UNKNOWN, /* needs what no recording holds, such as a variable of the kernel */
	VALUE_NUMBER,
	VALUE_MEMORY, /* a pointer into the sample */
	VALUE_TEXT
};

enum operation {
	/* Numbers. */
	OP_CONSTANT,
	OP_FIELD,
	OP_ELEMENT, /* memory, index */
	OP_LENGTH,  /* memory */
	OP_CONVERT,
	OP_SWAP_BYTES,
	OP_MULTIPLY,
	OP_DIVIDE,
	OP_REMAINDER,
	OP_ADD,
	OP_SUBTRACT,
	OP_SHIFT_LEFT,
	OP_SHIFT_RIGHT,
	OP_BIT_AND,
	OP_BIT_XOR,
	OP_BIT_OR,
	OP_LESS,
	OP_LESS_OR_EQUAL,
	OP_GREATER,
	OP_GREATER_OR_EQUAL,
	OP_EQUAL,
	OP_NOT_EQUAL,
	OP_AND,
	OP_OR,
	/* Memory. */
	OP_STORAGE,
	OP_ADVANCE, /* memory, elements */
	/* Text. */
	OP_LITERAL,
	OP_FLAGS,    /* number, separator */
	OP_SYMBOLIC, /* number */
	OP_HEX,      /* memory, length, separator */
	OP_ARRAY,    /* memory, count, element size */
	OP_BITMASK,  /* memory */
	OP_CPU_LIST, /* memory */
	/* Any kind. */
	OP_CHOOSE /* condition, if true, if false */
};

struct named_value {
	u64 value;
	struct bytes name; /* safe to print */
};

struct expression {
	enum operation operation;
	enum value_kind kind;
	struct integer_type type;         /* of a number, or of the elements of memory */
	struct integer_type operand_type; /* what a binary operation converts its operands to */
	u32 cost;                         /* how many nodes an evaluation may visit */
	u64 fields_used;                  /* a bit for each field, by index modulo 64 */
	const struct expression *operands[3];
	union {
		u64 constant;
		const struct trace_field *field;
		struct bytes literal; /* safe to print */
		struct {
			const struct named_value *items;
			size_t count;
		} table;
	};
};

struct trace_sample {
	struct bytes raw;
	const struct traced_kernel *kernel;
	const struct kernel_address_symbolizer *symbolizer;
};

u64 evaluate_number(const struct expression *expression, const struct trace_sample *sample);

/* The same. Most values are fields and constants, which then cost no call. */
static inline u64 number_of(const struct expression *expression, const struct trace_sample *sample)
{
	if (expression->operation == OP_CONSTANT)
		return expression->constant;
	if (expression->operation == OP_FIELD)
		return load_integer(sample->raw, expression->field->offset, expression->type,
				    sample->kernel->big_endian);
	return evaluate_number(expression, sample);
}

struct bytes evaluate_memory(const struct expression *expression,
			     const struct trace_sample *sample);
/* Appends what "%.*s" makes of a value of any kind. */
void evaluate_text(const struct expression *expression, const struct trace_sample *sample,
		   size_t limit, struct buffer *out);
