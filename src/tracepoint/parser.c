#include "tracepoint/parser.h"

#include "base/text.h"

#define DEEPEST_NESTING 128

static const struct binary_operator {
	const char *text;
	enum operation operation;
	int precedence;
} binary_operators[] = {
	{ "||", OP_OR, 1 },
	{ "&&", OP_AND, 2 },
	{ "|", OP_BIT_OR, 3 },
	{ "^", OP_BIT_XOR, 4 },
	{ "&", OP_BIT_AND, 5 },
	{ "==", OP_EQUAL, 6 },
	{ "!=", OP_NOT_EQUAL, 6 },
	{ "<", OP_LESS, 7 },
	{ "<=", OP_LESS_OR_EQUAL, 7 },
	{ ">", OP_GREATER, 7 },
	{ ">=", OP_GREATER_OR_EQUAL, 7 },
	{ "<<", OP_SHIFT_LEFT, 8 },
	{ ">>", OP_SHIFT_RIGHT, 8 },
	{ "+", OP_ADD, 9 },
	{ "-", OP_SUBTRACT, 9 },
	{ "*", OP_MULTIPLY, 10 },
	{ "/", OP_DIVIDE, 10 },
	{ "%", OP_REMAINDER, 10 },
};

/* Before Linux 4.1 no enumerator was replaced by its value. These have never changed. */
static const struct {
	const char *name;
	int value;
} known_constants[] = {
	{ "false", 0 },
	{ "true", 1 },
	{ "NULL", 0 },
	{ "HI_SOFTIRQ", 0 },
	{ "TIMER_SOFTIRQ", 1 },
	{ "NET_TX_SOFTIRQ", 2 },
	{ "NET_RX_SOFTIRQ", 3 },
	{ "BLOCK_SOFTIRQ", 4 },
	{ "BLOCK_IOPOLL_SOFTIRQ", 5 },
	{ "TASKLET_SOFTIRQ", 6 },
	{ "SCHED_SOFTIRQ", 7 },
	{ "HRTIMER_SOFTIRQ", 8 },
	{ "RCU_SOFTIRQ", 9 },
	{ "HRTIMER_NORESTART", 0 },
	{ "HRTIMER_RESTART", 1 },
};

static expression parse_unary(struct parser *parser);

expression parser_fail(struct parser *parser)
{
	parser->failed = true;
	parser->token = token_at(parser->end, parser->end);
	return build_unknown(&parser->builder, NULL, NULL);
}

void parser_expect(struct parser *parser, const char *text)
{
	if (!parser_accept(parser, text))
		parser_fail(parser);
}

static expression int_constant(struct parser *parser, int value)
{
	return build_constant(&parser->builder, (u64)value, INT_TYPE);
}

/* The first type that holds the value, of those that its base and suffix allow. */
static expression parse_number(struct parser *parser)
{
	struct token token = parser_take(parser);
	AUTO_FREE char *text = xstrndup(token.text, token.length);
	char *suffix;
	u64 value = strtoull(text, &suffix, 0);
	const char *longs = strpbrk(suffix, "lL");
	struct integer_type type = { 4, !strpbrk(suffix, "uU") };

	if (suffix[strspn(suffix, "uUlL")])
		return parser_fail(parser);
	if (longs)
		type.size = longs[1] == longs[0] ? 8 : unsigned_long_type(&parser->builder).size;
	if (value > UINT32_MAX || (value > INT32_MAX && type.is_signed && text[0] != '0'))
		type.size = 8;
	if (value >> (8 * type.size - 1))
		type.is_signed = false;
	return build_constant(&parser->builder, value, type);
}

void parse_string(struct parser *parser, struct buffer *text)
{
	do {
		struct token token = parser_take(parser);

		if (token.kind == TOKEN_STRING || token.kind == TOKEN_CHARACTER)
			unescape(token.text + 1, token.length - 2, text);
		else
			parser_fail(parser);
	} while (parser->token.kind == TOKEN_STRING);
}

static expression parse_literal(struct parser *parser)
{
	bool is_character = parser->token.kind == TOKEN_CHARACTER;
	CLEANUP(buffer_free) struct buffer text = { 0 };

	parse_string(parser, &text);
	if (is_character)
		return int_constant(parser, (u8)buffer_text(&text)[0]);
	return build_literal(&parser->builder, bytes_of(buffer_text(&text)));
}

expression parse_field_name(struct parser *parser)
{
	struct token token = parser_take(parser);
	AUTO_FREE char *name = xstrndup(token.text, token.length);
	const struct trace_field *field = trace_format_field(&parser->builder.format->view, name);

	return field ? build_field(&parser->builder, field) : parser_fail(parser);
}

static expression variable_named(const struct parser *parser, struct token name)
{
	for (unsigned i = parser->variable_count; i--;)
		if (parser->variables[i].name.length == name.length &&
		    !memcmp(parser->variables[i].name.text, name.text, name.length))
			return parser->variables[i].value;
	return NULL;
}

static expression parse_word(struct parser *parser)
{
	struct token word = parser_take(parser);
	expression variable = variable_named(parser, word);

	if (variable)
		return variable;
	if (parser_accept(parser, "("))
		return parse_call(parser, word);
	for (size_t i = 0; i < ARRAY_SIZE(known_constants); i++)
		if (token_is(word, known_constants[i].name))
			return int_constant(parser, known_constants[i].value);
	return build_unknown(&parser->builder, NULL, NULL);
}

static bool is_typeof(struct token token)
{
	return token_is(token, "typeof") || token_is(token, "__typeof__") ||
	       token_is(token, "__attribute__");
}

/* The token after the parenthesis that matches the one at `token`. */
static struct token after_parentheses(const struct parser *parser, struct token token)
{
	size_t open = 0;

	do {
		open += token_is(token, "(") - token_is(token, ")");
		token = token_after(token, parser->end);
	} while (open && token.kind != TOKEN_END);
	return token;
}

/* A run of words and stars that may be a type. */
struct type_name {
	struct cast cast;
	struct token last, next; /* its last token, and the one after it */
	size_t length;           /* in tokens */
	bool has_word_after_star;
};

static struct type_name scan_type_name(const struct parser *parser, struct token first)
{
	u8 long_size = unsigned_long_type(&parser->builder).size;
	struct type_name name = { .last = first, .next = first };
	struct bytes text = { (const u8 *)first.text, 0 };
	bool is_derived = false;

	while (name.next.kind == TOKEN_WORD || (name.length && token_is(name.next, "*"))) {
		name.last = name.next;
		name.next = token_after(name.last, parser->end);
		name.length++;
		if (is_typeof(name.last)) {
			is_derived = true;
			name.next = after_parentheses(parser, name.next);
			name.length++;
		} else if (token_is(name.last, "*")) {
			name.cast.is_pointer = true;
		} else if (name.cast.is_pointer) {
			name.has_word_after_star |= !token_is(name.last, "const");
		} else if (!is_derived) {
			text.size = (size_t)(name.last.text + name.last.length - first.text);
		}
	}
	name.cast.pointee = integer_type_named(text, long_size);
	name.cast.type =
		name.cast.is_pointer ? unsigned_long_type(&parser->builder) : name.cast.pointee;
	name.cast.is_bool = name.length == 1 && token_is(first, "bool");
	return name;
}

/* Without the kernel's typedefs, "(word)" is told from an expression by what follows it. */
static bool accept_cast(struct parser *parser, struct cast *cast)
{
	if (!token_is(parser->token, "("))
		return false;

	struct type_name name = scan_type_name(parser, token_after(parser->token, parser->end));

	if (!name.length || name.has_word_after_star || !token_is(name.next, ")"))
		return false;

	struct token next = token_after(name.next, parser->end);
	bool operand_follows = (next.kind != TOKEN_PUNCTUATION && next.kind != TOKEN_END) ||
			       token_is(next, "(") || token_is(next, "~") || token_is(next, "!");

	if (name.length == 1 && !name.cast.type.size && !operand_follows)
		return false;
	*cast = name.cast;
	parser->token = next;
	return true;
}

static bool accept_declaration(struct parser *parser)
{
	struct type_name name = scan_type_name(parser, parser->token);

	if (name.length < 2 || !token_is(name.next, "="))
		return false;
	parser->token = token_after(name.next, parser->end);

	expression value = build_cast(&parser->builder, name.cast, parse_expression(parser));

	if (parser->variable_count == MOST_VARIABLES)
		return false;
	parser->variables[parser->variable_count].name = name.last;
	parser->variables[parser->variable_count++].value = value;
	return true;
}

/* Skips "do { ... } while (0)", which in a print format is an assertion for the compiler. */
static bool accept_assertion(struct parser *parser)
{
	if (!parser_accept(parser, "do"))
		return false;
	parser_expect(parser, "{");
	for (size_t open = 1; open && parser->token.kind != TOKEN_END;) {
		struct token token = parser_take(parser);

		open += token_is(token, "{") - token_is(token, "}");
	}
	parser_expect(parser, "while");
	parser->token = after_parentheses(parser, parser->token);
	return true;
}

/* ({ int a = 1; a + 1; }), from after the brace. Variables are never assigned again. */
static expression parse_statements(struct parser *parser)
{
	unsigned outer_count = parser->variable_count;
	expression value = build_unknown(&parser->builder, NULL, NULL);

	while (!parser->failed && !parser_accept(parser, "}")) {
		if (!accept_declaration(parser) && !accept_assertion(parser))
			value = parse_expression(parser);
		parser_expect(parser, ";");
	}
	parser->variable_count = outer_count;
	return value;
}

static expression parse_parenthesized(struct parser *parser)
{
	expression value =
		parser_accept(parser, "{") ? parse_statements(parser) : parse_expression(parser);

	while (parser_accept(parser, ","))
		value = parse_expression(parser);
	parser_expect(parser, ")");
	return value;
}

/* Macros leave "(REC)->name" behind as well as "REC->name". */
static bool accept_record(struct parser *parser)
{
	struct token start = parser->token;
	bool in_parentheses = parser_accept(parser, "(");

	if (parser_accept(parser, "REC") && (!in_parentheses || parser_accept(parser, ")")) &&
	    parser_accept(parser, "->"))
		return true;
	parser->token = start;
	return false;
}

static expression parse_primary(struct parser *parser)
{
	if (accept_record(parser))
		return parse_field_name(parser);
	switch (parser->token.kind) {
	case TOKEN_NUMBER:
		return parse_number(parser);
	case TOKEN_STRING:
	case TOKEN_CHARACTER:
		return parse_literal(parser);
	case TOKEN_WORD:
		return parse_word(parser);
	default:
		return parser_accept(parser, "(") ? parse_parenthesized(parser)
						  : parser_fail(parser);
	}
}

static expression parse_postfix(struct parser *parser)
{
	expression value = parse_primary(parser);

	for (;;) {
		if (parser_accept(parser, "[")) {
			value = build_element(&parser->builder, value, parse_expression(parser));
			parser_expect(parser, "]");
		} else if (parser_accept(parser, ".") || parser_accept(parser, "->")) {
			parser_take(parser); /* a format does not give the layout of a struct */
			value = build_unknown(&parser->builder, value, NULL);
		} else {
			return value;
		}
	}
}

static expression parse_size_of(struct parser *parser)
{
	struct builder *builder = &parser->builder;
	struct cast cast;

	if (!accept_cast(parser, &cast))
		return build_size_of(builder, parse_unary(parser));
	if (!cast.type.size)
		return build_unknown(builder, NULL, NULL);
	return build_constant(builder, cast.type.size, unsigned_long_type(builder));
}

static expression parse_prefixed(struct parser *parser)
{
	struct builder *builder = &parser->builder;
	struct cast cast;

	if (parser_accept(parser, "-"))
		return build_binary(builder, OP_SUBTRACT, int_constant(parser, 0),
				    parse_unary(parser));
	if (parser_accept(parser, "+"))
		return build_binary(builder, OP_ADD, int_constant(parser, 0), parse_unary(parser));
	if (parser_accept(parser, "~"))
		return build_binary(builder, OP_BIT_XOR, int_constant(parser, -1),
				    parse_unary(parser));
	if (parser_accept(parser, "!"))
		return build_binary(builder, OP_EQUAL, int_constant(parser, 0),
				    parse_unary(parser));
	if (parser_accept(parser, "*"))
		return build_element(builder, parse_unary(parser), int_constant(parser, 0));
	if (parser_accept(parser, "&"))
		return build_address(builder, parse_unary(parser));
	if (parser_accept(parser, "sizeof"))
		return parse_size_of(parser);
	if (accept_cast(parser, &cast))
		return build_cast(builder, cast, parse_unary(parser));
	return parse_postfix(parser);
}

static expression parse_nested(struct parser *parser, expression (*parse)(struct parser *))
{
	if (parser->depth == DEEPEST_NESTING)
		return parser_fail(parser);
	parser->depth++;

	expression value = parse(parser);

	parser->depth--;
	return value;
}

static expression parse_unary(struct parser *parser)
{
	return parse_nested(parser, parse_prefixed);
}

static const struct binary_operator *accept_operator(struct parser *parser, int least_precedence)
{
	for (size_t i = 0; i < ARRAY_SIZE(binary_operators); i++)
		if (binary_operators[i].precedence >= least_precedence &&
		    parser_accept(parser, binary_operators[i].text))
			return &binary_operators[i];
	return NULL;
}

static expression parse_binary(struct parser *parser, int least_precedence)
{
	expression left = parse_unary(parser);

	for (const struct binary_operator *found;
	     (found = accept_operator(parser, least_precedence));)
		left = build_binary(&parser->builder, found->operation, left,
				    parse_binary(parser, found->precedence + 1));
	return left;
}

static expression parse_branches(struct parser *parser, expression condition)
{
	expression if_true =
		token_is(parser->token, ":") ? condition : parse_nested(parser, parse_expression);

	parser_expect(parser, ":");
	return build_choice(&parser->builder, condition, if_true,
			    parse_nested(parser, parse_expression));
}

expression parse_expression(struct parser *parser)
{
	expression value = parse_binary(parser, 0);

	return parser_accept(parser, "?") ? parse_branches(parser, value) : value;
}
