/*
 * Making expressions, with C's rules for types. Constants are folded, and an operation on an
 * operand that it cannot take gives an unknown value, so evaluation never checks a kind.
 */
#pragma once

#include "tracepoint/expression.h"

struct builder {
	const struct event_format *format;
	struct arena *arena;
};

/* What stands between the parentheses of a cast. */
struct cast {
	struct integer_type type;
	struct integer_type pointee;
	bool is_pointer, is_bool;
};

typedef const struct expression *expression;

/* The most general way. `shape` has its operation, kind, type and operands set. */
expression build(struct builder *builder, struct expression shape);
/* Remembers the fields that its operands use. Either may be NULL. */
expression build_unknown(struct builder *builder, expression first, expression second);
expression build_constant(struct builder *builder, u64 value, struct integer_type type);
expression build_literal(struct builder *builder, struct bytes text);
expression build_field(struct builder *builder, const struct trace_field *field);
expression build_address(struct builder *builder, expression place);
expression build_element(struct builder *builder, expression memory, expression index);
expression build_binary(struct builder *builder, enum operation operation, expression left,
			expression right);
expression build_choice(struct builder *builder, expression condition, expression if_true,
			expression if_false);
expression build_cast(struct builder *builder, struct cast cast, expression value);
expression build_size_of(struct builder *builder, expression value);

static inline bool is_constant(expression value)
{
	return value->kind == VALUE_NUMBER && value->operation == OP_CONSTANT;
}

static inline struct integer_type unsigned_long_type(const struct builder *builder)
{
	return (struct integer_type){ builder->format->kernel->long_size, false };
}

/* A lasting copy of text from a format that is safe to print on one line. */
struct bytes printable_copy(struct arena *arena, struct bytes text);
