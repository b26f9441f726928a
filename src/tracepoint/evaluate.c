/* Works out the value of a print format's argument for one sample. */
#include "tracepoint/expression.h"
#include "tracepoint/render.h"

static u64 divide(u64 left, u64 right, bool is_signed)
{
	if (!right)
		return 0;
	if (!is_signed)
		return left / right;
	return (s64)right == -1 ? -left : (u64)((s64)left / (s64)right);
}

static u64 calculate(enum operation operation, u64 left, u64 right, bool is_signed)
{
	switch (operation) {
	case OP_MULTIPLY:
		return left * right;
	case OP_DIVIDE:
		return divide(left, right, is_signed);
	case OP_REMAINDER:
		return right ? left - divide(left, right, is_signed) * right : 0;
	case OP_ADD:
		return left + right;
	case OP_SUBTRACT:
		return left - right;
	case OP_SHIFT_LEFT:
		return right < 64 ? left << right : 0;
	case OP_SHIFT_RIGHT:
		if (is_signed)
			return (u64)((s64)left >> MIN(right, 63));
		return right < 64 ? left >> right : 0;
	case OP_BIT_AND:
		return left & right;
	case OP_BIT_XOR:
		return left ^ right;
	case OP_BIT_OR:
		return left | right;
	case OP_LESS:
		return is_signed ? (s64)left < (s64)right : left < right;
	case OP_LESS_OR_EQUAL:
		return is_signed ? (s64)left <= (s64)right : left <= right;
	case OP_GREATER:
		return is_signed ? (s64)left > (s64)right : left > right;
	case OP_GREATER_OR_EQUAL:
		return is_signed ? (s64)left >= (s64)right : left >= right;
	case OP_EQUAL:
		return left == right;
	case OP_NOT_EQUAL:
		return left != right;
	case OP_AND:
		return left && right;
	default:
		return left || right;
	}
}

static inline u64 operand(const struct expression *parent, int index,
			  const struct trace_sample *sample)
{
	return number_of(parent->operands[index], sample);
}

static const struct expression *chosen(const struct expression *choice,
				       const struct trace_sample *sample)
{
	return choice->operands[operand(choice, 0, sample) ? 1 : 2];
}

static u64 binary_result(const struct expression *expression, const struct trace_sample *sample)
{
	struct integer_type type = expression->operand_type;
	u64 left = convert_integer(operand(expression, 0, sample), type);
	u64 right = convert_integer(operand(expression, 1, sample), type);

	return calculate(expression->operation, left, right, type.is_signed);
}

u64 evaluate_number(const struct expression *expression, const struct trace_sample *sample)
{
	struct integer_type type = expression->type;

	switch (expression->operation) {
	case OP_CONSTANT:
	case OP_FIELD:
		return number_of(expression, sample);
	case OP_ELEMENT:
		return load_integer(evaluate_memory(expression->operands[0], sample),
				    operand(expression, 1, sample) * type.size, type,
				    sample->kernel->big_endian);
	case OP_LENGTH:
		return evaluate_memory(expression->operands[0], sample).size;
	case OP_CONVERT:
		return convert_integer(operand(expression, 0, sample), type);
	case OP_SWAP_BYTES:
		return __builtin_bswap64(operand(expression, 0, sample)) >> (64 - 8 * type.size);
	case OP_CHOOSE:
		return convert_integer(evaluate_number(chosen(expression, sample), sample), type);
	default:
		return convert_integer(binary_result(expression, sample), type);
	}
}

struct bytes evaluate_memory(const struct expression *expression, const struct trace_sample *sample)
{
	if (expression->operation == OP_STORAGE)
		return field_storage(expression->field, sample->raw, sample->kernel->big_endian);
	if (expression->operation == OP_CHOOSE)
		return evaluate_memory(chosen(expression, sample), sample);

	struct bytes whole = evaluate_memory(expression->operands[0], sample);
	u64 distance = operand(expression, 1, sample) * expression->type.size;
	size_t skipped = (size_t)MIN(distance, whole.size);

	return (struct bytes){ whole.data + skipped, whole.size - skipped };
}

static u64 without_extension(u64 value, struct integer_type type)
{
	return convert_integer(value, (struct integer_type){ type.size, false });
}

static void add_flags(const struct expression *call, const struct trace_sample *sample,
		      struct buffer *out)
{
	u64 left = without_extension(operand(call, 0, sample), call->operands[0]->type);
	size_t start = out->size;

	for (size_t i = 0; left && i < call->table.count; i++) {
		const struct named_value *flag = &call->table.items[i];

		if (!flag->value || (left & flag->value) != flag->value)
			continue;
		if (out->size > start)
			add_printable(out, call->operands[1]->literal);
		add_printable(out, flag->name);
		left &= ~flag->value;
	}
	if (left) {
		if (out->size > start)
			add_printable(out, call->operands[1]->literal);
		render_prefixed_hex(out, left);
	}
}

static void add_symbolic(const struct expression *call, const struct trace_sample *sample,
			 struct buffer *out)
{
	u64 value = operand(call, 0, sample), key = convert_integer(value, call->operand_type);

	for (size_t i = 0; i < call->table.count; i++) {
		if (call->table.items[i].value == key) {
			add_printable(out, call->table.items[i].name);
			return;
		}
	}
	render_prefixed_hex(out, without_extension(value, call->operands[0]->type));
}

static void add_kernel_string(u64 address, const struct trace_sample *sample, struct buffer *out)
{
	const char *text = map_get(&sample->kernel->strings, address);

	if (text)
		buffer_name(out, text, 0);
	else
		buffer_hex(out, address, 0);
}

static void add_rendered_memory(const struct expression *call, const struct trace_sample *sample,
				struct buffer *out)
{
	struct bytes memory = evaluate_memory(call->operands[0], sample);

	if (call->operation == OP_HEX) {
		u64 length = operand(call, 1, sample);

		memory.size = (size_t)MIN(length, memory.size);
		render_hex_bytes(out, memory, (char)operand(call, 2, sample));
	} else if (call->operation == OP_ARRAY) {
		render_array(out, memory, operand(call, 1, sample), operand(call, 2, sample),
			     sample->kernel);
	} else if (call->operation == OP_BITMASK) {
		render_bitmask(out, memory, 8 * memory.size, sample->kernel);
	} else {
		render_bit_list(out, memory, 8 * memory.size, sample->kernel);
	}
}

void evaluate_text(const struct expression *expression, const struct trace_sample *sample,
		   size_t limit, struct buffer *out)
{
	size_t start = out->size;

	while (expression->operation == OP_CHOOSE)
		expression = chosen(expression, sample);
	if (expression->kind == VALUE_MEMORY) {
		struct bytes memory = evaluate_memory(expression, sample);

		memory.size = MIN(memory.size, limit);
		render_string(out, memory);
		return;
	}
	if (expression->kind == VALUE_NUMBER)
		add_kernel_string(evaluate_number(expression, sample), sample, out);
	else if (expression->operation == OP_LITERAL)
		add_printable(out, expression->literal);
	else if (expression->operation == OP_FLAGS)
		add_flags(expression, sample, out);
	else if (expression->operation == OP_SYMBOLIC)
		add_symbolic(expression, sample, out);
	else
		add_rendered_memory(expression, sample, out);
	out->size = start + MIN(out->size - start, limit);
}
