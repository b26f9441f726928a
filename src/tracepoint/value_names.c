#include "tracepoint/value_names.h"

#include "tracepoint/program.h"

struct tour {
	value_name_visitor *visit;
	void *context;
};

static const struct trace_field *first_field(const struct expression *expression)
{
	const struct trace_field *field =
		expression->operation == OP_FIELD ? expression->field : NULL;

	for (size_t i = 0; !field && i < ARRAY_SIZE(expression->operands); i++)
		field = expression->operands[i] ? first_field(expression->operands[i]) : NULL;
	return field;
}

/* `otherwise` is what the format prints in place of the flags, if any: it names 0. */
static void visit_table(const struct tour *tour, const struct expression *call,
			const struct expression *otherwise)
{
	struct value_name entry = { first_field(call), .is_flag = call->operation == OP_FLAGS };

	if (!entry.field || call->kind == VALUE_UNKNOWN)
		return;
	if (entry.is_flag)
		entry.separator = call->operands[1]->literal;
	if (entry.is_flag && otherwise && otherwise->operation == OP_LITERAL) {
		entry.name = otherwise->literal;
		tour->visit(tour->context, &entry);
	}
	for (size_t i = 0; i < call->table.count; i++) {
		struct integer_type type = { call->operand_type.size, entry.field->is_signed };

		entry.value = call->table.items[i].value;
		entry.value = entry.is_flag ? entry.value : convert_integer(entry.value, type);
		entry.name = call->table.items[i].name;
		tour->visit(tour->context, &entry);
	}
}

static void visit_expression(const struct tour *tour, const struct expression *expression,
			     const struct expression *otherwise)
{
	if (!expression)
		return;
	if (expression->operation == OP_FLAGS || expression->operation == OP_SYMBOLIC) {
		visit_table(tour, expression, otherwise);
	} else if (expression->operation == OP_CHOOSE) {
		visit_expression(tour, expression->operands[1], expression->operands[2]);
		visit_expression(tour, expression->operands[2], NULL);
	}
}

void trace_format_visit_value_names(const struct trace_format *format, value_name_visitor *visit,
				    void *context)
{
	const struct print_program *program = print_program_of(event_format_of(format));

	for (size_t i = 0; program && i < program->count; i++)
		visit_expression(&(struct tour){ visit, context }, program->steps[i].value, NULL);
}
