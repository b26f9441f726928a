#include "events/metrics/formula.h"

#include <ctype.h>
#include <math.h>

#include "base/buffer.h"
#include "base/names.h"
#include "base/text.h"

#define MOST_OPERANDS 3
#define BEING_DEFINED UINT32_MAX

/* A binary operator is its own character. */
enum formula_operation {
	FORMULA_NUMBER,
	FORMULA_INPUT,
	FORMULA_UNKNOWN, /* a constant, which is an error only if it is needed */
	FORMULA_MIN,
	FORMULA_MAX,
	FORMULA_RATIO,
	FORMULA_AT_MOST,
	FORMULA_AT_LEAST,
	FORMULA_IF, /* the operands are: then, else, condition */
};

struct formula_node {
	int operation;
	u32 operands[MOST_OPERANDS], operand_count;
	double value;
	const char *name;
	size_t input;
	bool is_needed;
};

struct formula_parser {
	struct formula *formula;
	const struct formula_scope *scope;
	VEC(u32) node_of_name;
	const char *at;
	size_t length;
	unsigned depth;
};

/* From the loosest to the tightest. */
static const char *const operator_levels[] = { "|", "^", "&", "<>", "+-", "*/%" };

static double apply(int operation, const double operands[MOST_OPERANDS])
{
	double a = operands[0], b = operands[1];

	if (operation == FORMULA_IF)
		return isnan(operands[2]) ? NAN : operands[2] != 0 ? a : b;
	if (isnan(a) || isnan(b))
		return NAN;
	switch (operation) {
	case '+':
		return a + b;
	case '-':
		return a - b;
	case '*':
		return a * b;
	case '/':
		return b != 0 ? a / b : NAN;
	case FORMULA_RATIO:
		return b != 0 ? a / b : 0;
	case '%':
		return trunc(a) - trunc(b) * trunc(trunc(a) / (trunc(b) != 0 ? trunc(b) : NAN));
	case '<':
		return a < b;
	case '>':
		return a > b;
	case FORMULA_AT_MOST:
		return a <= b;
	case FORMULA_AT_LEAST:
		return a >= b;
	case '&':
		return a != 0 && b != 0;
	case '|':
		return a != 0 || b != 0;
	case '^':
		return (a != 0) != (b != 0);
	case FORMULA_MIN:
		return MIN(a, b);
	default:
		return MAX(a, b);
	}
}

/* Constants are folded, so that no event is counted for a branch that is never taken. */
static u32 add_node(struct formula *formula, struct formula_node node)
{
	double values[MOST_OPERANDS] = { 0 };
	bool is_constant = node.operand_count;

	for (u32 i = 0; i < node.operand_count; i++) {
		const struct formula_node *operand = &formula->nodes.items[node.operands[i]];

		values[i] = operand->value;
		is_constant &= operand->operation == FORMULA_NUMBER;
		if (i == 2 && operand->operation == FORMULA_NUMBER && !isnan(operand->value))
			return node.operands[operand->value == 0];
	}
	if (is_constant)
		node = (struct formula_node){ FORMULA_NUMBER,
					      .value = apply(node.operation, values) };
	vec_push(&formula->nodes, node);
	return (u32)formula->nodes.count - 1;
}

static bool is_in_name(char c)
{
	return isalnum((u8)c) || (c && strchr("_.:@?\\", c));
}

static char peek(struct formula_parser *parser)
{
	while (isspace((u8)*parser->at))
		parser->at++;
	return *parser->at;
}

static bool take(struct formula_parser *parser, const char *token)
{
	size_t length = strlen(token);

	if (!peek(parser) || !starts_with(parser->at, token) ||
	    (is_in_name(*token) && is_in_name(parser->at[length])))
		return false;
	parser->at += length;
	return true;
}

static struct error *expected(struct formula_parser *parser, const char *what)
{
	return peek(parser) ? error_new("expected %s at '%.20s'", what, parser->at)
			    : error_new("expected %s at the end", what);
}

static struct error *expect(struct formula_parser *parser, const char *token)
{
	AUTO_FREE char *quoted = xasprintf("'%s'", token);

	return take(parser, token) ? NULL : expected(parser, quoted);
}

static const char *take_name(struct formula_parser *parser, struct buffer *name)
{
	if (take(parser, "#"))
		buffer_char(name, '#');
	for (; is_in_name(*parser->at); parser->at++) {
		if (*parser->at == '\\' && parser->at[1])
			buffer_char(name, *++parser->at);
		else if (*parser->at == '@')
			buffer_char(name, '/');
		else
			buffer_char(name, *parser->at);
	}
	return buffer_text(name);
}

static struct error *parse_conditional(struct formula_parser *parser, u32 *result);

static struct error *parse_text(struct formula_parser *parser, const char *text, u32 *result)
{
	const char *outer = parser->at;

	parser->length += strlen(text);
	if (parser->length > LONGEST_FORMULA)
		return error_new("the formula is longer than %zu bytes", LONGEST_FORMULA);
	parser->at = text;
	TRY(parse_conditional(parser, result));
	if (peek(parser))
		return expected(parser, "an operator");
	parser->at = outer;
	return NULL;
}

/* Each name has one node, however often it is used. */
static struct error *resolve_name(struct formula_parser *parser, const char *name, u32 *result)
{
	struct formula *formula = parser->formula;
	u32 id = interner_add(&formula->names, name, strlen(name));

	if (id < parser->node_of_name.count) {
		*result = parser->node_of_name.items[id];
		return *result == BEING_DEFINED ? error_new("%s is defined by itself", name) : NULL;
	}
	vec_push(&parser->node_of_name, BEING_DEFINED);

	const char *definition = parser->scope->definition(parser->scope->context, name);

	if (definition)
		TRY(error_wrap(parse_text(parser, definition, result), "%s", name));
	else
		*result = add_node(
			formula,
			(struct formula_node){ FORMULA_INPUT,
					       .name = interner_string(&formula->names, name) });
	parser->node_of_name.items[id] = *result;
	return NULL;
}

static u32 add_constant(struct formula_parser *parser, const char *name, const char *argument)
{
	struct formula_node node = { FORMULA_NUMBER };

	if (!parser->scope->constant(parser->scope->context, name, argument, &node.value))
		node = (struct formula_node){
			FORMULA_UNKNOWN, .name = arena_strdup(&parser->formula->names.arena, name)
		};
	return add_node(parser->formula, node);
}

static struct error *parse_call(struct formula_parser *parser, const char *name, u32 *result)
{
	CLEANUP(buffer_free) struct buffer argument = { 0 };
	int index = name_index(name, NAMES("min", "max", "d_ratio"));
	struct formula_node node = { FORMULA_MIN + index, .operand_count = 2 };

	if (index < 0) {
		*result = add_constant(parser, name, take_name(parser, &argument));
	} else {
		TRY(parse_conditional(parser, &node.operands[0]));
		TRY(expect(parser, ","));
		TRY(parse_conditional(parser, &node.operands[1]));
		*result = add_node(parser->formula, node);
	}
	return expect(parser, ")");
}

static bool take_number(struct formula_parser *parser, double *value)
{
	char *end;

	if (!isdigit((u8)peek(parser)) && *parser->at != '.')
		return false;
	*value = strtod(parser->at, &end);
	if (is_in_name(*end))
		return false;
	parser->at = end;
	return true;
}

static struct error *parse_operand(struct formula_parser *parser, u32 *result)
{
	CLEANUP(buffer_free) struct buffer text = { 0 };
	struct formula_node number = { FORMULA_NUMBER };

	if (take(parser, "(")) {
		TRY(parse_conditional(parser, result));
		return expect(parser, ")");
	}
	if (take_number(parser, &number.value)) {
		*result = add_node(parser->formula, number);
		return NULL;
	}

	const char *name = take_name(parser, &text);

	if (!*name)
		return expected(parser, "a number or a name");
	if (*name != '#')
		return take(parser, "(") ? parse_call(parser, name, result)
					 : resolve_name(parser, name, result);
	*result = add_constant(parser, name, NULL);
	return NULL;
}

static struct error *parse_signed(struct formula_parser *parser, u32 *result)
{
	bool is_negative = false;

	while (take(parser, "-"))
		is_negative = !is_negative;
	TRY(parse_operand(parser, result));
	if (is_negative) {
		u32 zero = add_node(parser->formula, (struct formula_node){ FORMULA_NUMBER });

		*result = add_node(parser->formula,
				   (struct formula_node){ '-', { zero, *result }, 2 });
	}
	return NULL;
}

static struct error *parse_binary(struct formula_parser *parser, size_t level, u32 *result)
{
	if (level == ARRAY_SIZE(operator_levels))
		return parse_signed(parser, result);
	TRY(parse_binary(parser, level + 1, result));
	while (peek(parser) && strchr(operator_levels[level], *parser->at)) {
		struct formula_node node = { (u8)*parser->at++, { *result }, 2 };

		/* Intel's files may have a space before the sign. */
		if ((node.operation == '<' || node.operation == '>') && take(parser, "="))
			node.operation = node.operation == '<' ? FORMULA_AT_MOST : FORMULA_AT_LEAST;
		TRY(parse_binary(parser, level + 1, &node.operands[1]));
		*result = add_node(parser->formula, node);
	}
	return NULL;
}

static struct error *parse_conditional(struct formula_parser *parser, u32 *result)
{
	if (++parser->depth > DEEPEST_FORMULA)
		return error_new("the formula is nested more than %d deep", DEEPEST_FORMULA);
	TRY(parse_binary(parser, 0, result));
	if (take(parser, "if")) {
		struct formula_node node = { FORMULA_IF, { *result }, MOST_OPERANDS };

		TRY(parse_binary(parser, 0, &node.operands[2]));
		TRY(expect(parser, "else"));
		TRY(parse_conditional(parser, &node.operands[1]));
		*result = add_node(parser->formula, node);
	}
	parser->depth--;
	return NULL;
}

static struct error *find_inputs(struct formula *formula)
{
	struct formula_node *nodes = formula->nodes.items;

	nodes[formula->root].is_needed = true;
	for (size_t i = formula->nodes.count; i--;)
		for (u32 j = 0; nodes[i].is_needed && j < nodes[i].operand_count; j++)
			nodes[nodes[i].operands[j]].is_needed = true;
	vec_for_each(node, &formula->nodes) {
		if (node->is_needed && node->operation == FORMULA_UNKNOWN)
			return error_new("%s is not known on this machine", node->name);
		node->input = formula->inputs.count;
		if (node->is_needed && node->operation == FORMULA_INPUT)
			vec_push(&formula->inputs, node->name);
	}
	return NULL;
}

struct error *formula_compile(struct formula *formula, const char *text,
			      const struct formula_scope *scope)
{
	struct formula_parser parser = { formula, scope };
	struct error *error = parse_text(&parser, text, &formula->root);

	vec_free(&parser.node_of_name);
	return error ?: find_inputs(formula);
}

double formula_evaluate(const struct formula *formula, const double *values)
{
	AUTO_FREE double *results = xcalloc(formula->nodes.count, sizeof(*results));

	for (size_t i = 0; i < formula->nodes.count; i++) {
		const struct formula_node *node = &formula->nodes.items[i];
		double operands[MOST_OPERANDS] = { 0 };

		for (u32 j = 0; j < node->operand_count; j++)
			operands[j] = results[node->operands[j]];
		if (node->operand_count)
			results[i] = apply(node->operation, operands);
		else if (node->is_needed)
			results[i] = node->operation == FORMULA_INPUT ? values[node->input]
								      : node->value;
	}
	return results[formula->root];
}

void formula_free(struct formula *formula)
{
	vec_free(&formula->inputs);
	vec_free(&formula->nodes);
	interner_free(&formula->names);
}
