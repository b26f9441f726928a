#include "tracepoint/builder.h"

/* Bounds the time and the stack that one argument takes. The kernel's own stay far below. */
#define MOST_COST 1024

struct bytes printable_copy(struct arena *arena, struct bytes text)
{
	AUTO_FREE char *line = xstrndup((const char *)text.data, text.size);
	struct buffer safe = { 0 };

	for (char *at = line; (at = strpbrk(at, "\t\n"));)
		*at = ' ';
	buffer_name(&safe, line, 0);
	text.size = safe.size;
	buffer_repeat(&safe, '\0', PRINTABLE_SLACK);
	text.data = arena_copy(arena, safe.data, safe.size);
	buffer_free(&safe);
	return text;
}

expression build(struct builder *builder, struct expression shape)
{
	bool foldable = shape.kind == VALUE_NUMBER && shape.operands[0];

	shape.cost = 1;
	for (size_t i = 0; i < ARRAY_SIZE(shape.operands); i++) {
		expression operand = shape.operands[i];

		if (!operand)
			continue;
		shape.cost += operand->cost;
		shape.fields_used |= operand->fields_used;
		foldable &= is_constant(operand);
		if (operand->kind == VALUE_UNKNOWN)
			shape.kind = VALUE_UNKNOWN;
	}
	if (shape.kind == VALUE_UNKNOWN || shape.cost > MOST_COST)
		shape = (struct expression){ .fields_used = shape.fields_used };
	else if (foldable)
		return build_constant(builder, evaluate_number(&shape, NULL), shape.type);
	return arena_copy(builder->arena, &shape, sizeof(shape));
}

expression build_unknown(struct builder *builder, expression first, expression second)
{
	return build(builder, (struct expression){ .operands = { first, second } });
}

expression build_constant(struct builder *builder, u64 value, struct integer_type type)
{
	return build(builder, (struct expression){ OP_CONSTANT, VALUE_NUMBER, type,
						   .constant = convert_integer(value, type) });
}

expression build_literal(struct builder *builder, struct bytes text)
{
	return build(builder,
		     (struct expression){ OP_LITERAL, VALUE_TEXT,
					  .literal = printable_copy(builder->arena, text) });
}

expression build_field(struct builder *builder, const struct trace_field *field)
{
	bool is_number = !field->element_size && is_integer_size(field->size);
	u32 size = is_number ? field->size : field->element_size;

	return build(builder,
		     (struct expression){
			     .operation = is_number ? OP_FIELD : OP_STORAGE,
			     .kind = is_number ? VALUE_NUMBER : VALUE_MEMORY,
			     .type = { is_integer_size(size) ? (u8)size : 0, field->is_signed },
			     .fields_used = BIT((field - builder->format->view.fields) % 64),
			     .field = field });
}

static expression build_advance(struct builder *builder, expression memory, expression count)
{
	return build(builder, (struct expression){ OP_ADVANCE, VALUE_MEMORY, memory->type,
						   .operands = { memory, count } });
}

expression build_address(struct builder *builder, expression place)
{
	if (place->kind == VALUE_MEMORY)
		return place;
	if (place->operation == OP_ELEMENT)
		return build_advance(builder, place->operands[0], place->operands[1]);
	if (place->operation != OP_FIELD)
		return build_unknown(builder, place, NULL);

	struct expression storage = *place;

	storage.operation = OP_STORAGE;
	storage.kind = VALUE_MEMORY;
	return build(builder, storage);
}

static bool can_index(expression memory, expression index)
{
	return memory->kind == VALUE_MEMORY && memory->type.size && index->kind == VALUE_NUMBER;
}

expression build_element(struct builder *builder, expression memory, expression index)
{
	if (!can_index(memory, index))
		return build_unknown(builder, memory, index);
	return build(builder, (struct expression){ OP_ELEMENT, VALUE_NUMBER, memory->type,
						   .operands = { memory, index } });
}

static struct integer_type promoted(struct integer_type type)
{
	return type.size < INT_TYPE.size ? INT_TYPE : type;
}

static struct integer_type common_type(struct integer_type left, struct integer_type right)
{
	left = promoted(left);
	right = promoted(right);
	if (left.size != right.size)
		return left.size > right.size ? left : right;
	return left.is_signed ? right : left;
}

/* A pointer into the sample, or to a string, is never null. */
static expression as_condition(struct builder *builder, expression value)
{
	if (value->kind == VALUE_MEMORY || value->kind == VALUE_TEXT)
		return build_constant(builder, 1, INT_TYPE);
	return value;
}

expression build_binary(struct builder *builder, enum operation operation, expression left,
			expression right)
{
	if (operation == OP_ADD && can_index(left, right))
		return build_advance(builder, left, right);
	if (operation == OP_AND || operation == OP_OR) {
		left = as_condition(builder, left);
		right = as_condition(builder, right);
	}
	if (left->kind != VALUE_NUMBER || right->kind != VALUE_NUMBER)
		return build_unknown(builder, left, right);

	bool is_shift = operation == OP_SHIFT_LEFT || operation == OP_SHIFT_RIGHT;
	bool gives_truth = operation >= OP_LESS;
	struct integer_type type =
		is_shift ? promoted(left->type) : common_type(left->type, right->type);

	return build(builder,
		     (struct expression){ operation, VALUE_NUMBER, gives_truth ? INT_TYPE : type,
					  .operand_type = type, .operands = { left, right } });
}

expression build_choice(struct builder *builder, expression condition, expression if_true,
			expression if_false)
{
	struct expression choice = { OP_CHOOSE, VALUE_TEXT, if_true->type,
				     .operands = { as_condition(builder, condition), if_true,
						   if_false } };

	if (if_true->kind == if_false->kind)
		choice.kind = if_true->kind;
	if (choice.kind == VALUE_NUMBER)
		choice.type = common_type(if_true->type, if_false->type);
	else if (is_constant(choice.operands[0]))
		return choice.operands[0]->constant ? if_true : if_false;
	return build(builder, choice);
}

expression build_cast(struct builder *builder, struct cast cast, expression value)
{
	if (value->kind == VALUE_MEMORY && cast.is_pointer && cast.pointee.size) {
		/* The cast must not change how far an inner sum advances, so it gets a node. */
		return build(builder,
			     (struct expression){
				     OP_ADVANCE, VALUE_MEMORY, cast.pointee,
				     .operands = { value, build_constant(builder, 0, INT_TYPE) } });
	}
	if (value->kind != VALUE_NUMBER || !cast.type.size)
		return value;
	if (cast.is_bool)
		return build_binary(builder, OP_NOT_EQUAL, value,
				    build_constant(builder, 0, INT_TYPE));
	return build(builder, (struct expression){ OP_CONVERT, VALUE_NUMBER, cast.type,
						   .operands = { value } });
}

expression build_size_of(struct builder *builder, expression value)
{
	if (value->kind == VALUE_NUMBER)
		return build_constant(builder, value->type.size, unsigned_long_type(builder));
	if (value->operation == OP_STORAGE && !value->field->is_dynamic)
		return build_constant(builder, value->field->size, unsigned_long_type(builder));
	return build_unknown(builder, NULL, NULL);
}
