/* The helpers that print formats call: __get_str(), __print_flags() and their kin. */
#include "tracepoint/parser.h"

#define MOST_ARGUMENTS 4

struct arguments {
	expression items[MOST_ARGUMENTS];
	size_t count;
	expression all; /* an unknown value that uses the fields of every argument */
};

static struct arguments parse_arguments(struct parser *parser)
{
	struct arguments arguments = { .all = build_unknown(&parser->builder, NULL, NULL) };

	for (size_t i = 0; i < MOST_ARGUMENTS; i++)
		arguments.items[i] = arguments.all;
	for (; !parser->failed && !parser_accept(parser, ")"); arguments.count++) {
		if (arguments.count)
			parser_expect(parser, ",");

		expression argument = parse_expression(parser);

		if (arguments.count < MOST_ARGUMENTS)
			arguments.items[arguments.count] = argument;
		arguments.all = build_unknown(&parser->builder, arguments.all, argument);
	}
	return arguments;
}

/* { 1, "name" }. False for an end mark, or for an enumerator that the kernel left unresolved. */
static bool parse_named_value(struct parser *parser, struct named_value *entry)
{
	parser_expect(parser, "{");
	if (parser_accept(parser, "}"))
		return false;

	expression value = parse_expression(parser);

	parser_expect(parser, ",");

	expression name = parse_expression(parser);

	parser_accept(parser, ",");
	parser_expect(parser, "}");
	if (!is_constant(value) || name->operation != OP_LITERAL)
		return false;
	*entry = (struct named_value){ value->constant, name->literal };
	return true;
}

static expression parse_lookup(struct parser *parser, int operation)
{
	struct builder *builder = &parser->builder;
	expression value = parse_expression(parser);
	struct expression call = { operation, VALUE_TEXT, .operands = { value } };
	AUTO_FREE VEC(struct named_value) table = { 0 };
	struct named_value entry;

	if (operation == OP_FLAGS) {
		parser_expect(parser, ",");
		call.operands[1] = parse_expression(parser);
		if (call.operands[1]->operation != OP_LITERAL)
			call.kind = VALUE_UNKNOWN;
	}
	if (value->kind != VALUE_NUMBER)
		call.kind = VALUE_UNKNOWN;
	/* The kernel compares unsigned longs. A flag in bit 31 must not reach beyond an int. */
	call.operand_type.size =
		MAX(value->type.size, operation == OP_FLAGS ? 4 : unsigned_long_type(builder).size);
	while (parser_accept(parser, ",") && !token_is(parser->token, ")")) {
		if (!parse_named_value(parser, &entry))
			continue;
		if (operation == OP_SYMBOLIC || (s64)entry.value < 0)
			entry.value = convert_integer(entry.value, call.operand_type);
		vec_push(&table, entry);
	}
	parser_expect(parser, ")");
	call.table.items = arena_copy(builder->arena, table.items, table.count * sizeof(entry));
	call.table.count = table.count;
	return build(builder, call);
}

/* The helpers that take the name of a field of varying length. */
static expression parse_getter(struct parser *parser, int operation)
{
	struct builder *builder = &parser->builder;
	expression memory = build_address(builder, parse_field_name(parser));

	parser_expect(parser, ")");
	if (operation == OP_STORAGE)
		return memory;
	return build(builder,
		     (struct expression){ operation,
					  operation == OP_LENGTH ? VALUE_NUMBER : VALUE_TEXT,
					  { 4, false },
					  .operands = { memory } });
}

static expression build_dump(struct parser *parser, enum operation operation,
			     const struct arguments *arguments, expression last)
{
	expression memory = arguments->items[0], length = arguments->items[1];

	if (memory->kind != VALUE_MEMORY || length->kind != VALUE_NUMBER ||
	    last->kind != VALUE_NUMBER)
		return arguments->all;
	return build(&parser->builder, (struct expression){ operation, VALUE_TEXT,
							    .operands = { memory, length, last } });
}

static expression parse_hex(struct parser *parser, int separator)
{
	struct arguments arguments = parse_arguments(parser);

	return build_dump(parser, OP_HEX, &arguments,
			  build_constant(&parser->builder, (u64)separator, INT_TYPE));
}

static expression parse_array(struct parser *parser, int variant UNUSED)
{
	struct arguments arguments = parse_arguments(parser);

	return build_dump(parser, OP_ARRAY, &arguments, arguments.items[2]);
}

static expression parse_byte_swap(struct parser *parser, int size)
{
	struct arguments arguments = parse_arguments(parser);

	if (arguments.items[0]->kind != VALUE_NUMBER)
		return arguments.all;
	return build(&parser->builder, (struct expression){ OP_SWAP_BYTES,
							    VALUE_NUMBER,
							    { (u8)size, false },
							    .operands = { arguments.items[0] } });
}

static expression parse_is_constant(struct parser *parser, int variant UNUSED)
{
	return build_constant(&parser->builder, is_constant(parse_arguments(parser).items[0]),
			      INT_TYPE);
}

static expression parse_expect(struct parser *parser, int variant UNUSED)
{
	return parse_arguments(parser).items[0];
}

/* Macros use it to choose a shortcut for constants. The last argument is the general way. */
static expression parse_compile_time_choice(struct parser *parser, int variant UNUSED)
{
	struct arguments arguments = parse_arguments(parser);

	return arguments
		.items[is_constant(arguments.items[0]) && arguments.items[0]->constant ? 1 : 2];
}

static const struct {
	const char *name;
	expression (*parse)(struct parser *parser, int variant);
	int variant;
} helpers[] = {
	{ "__get_str", parse_getter, OP_STORAGE },
	{ "__get_rel_str", parse_getter, OP_STORAGE },
	{ "__get_dynamic_array", parse_getter, OP_STORAGE },
	{ "__get_rel_dynamic_array", parse_getter, OP_STORAGE },
	{ "__get_sockaddr", parse_getter, OP_STORAGE },
	{ "__get_rel_sockaddr", parse_getter, OP_STORAGE },
	{ "__get_dynamic_array_len", parse_getter, OP_LENGTH },
	{ "__get_rel_dynamic_array_len", parse_getter, OP_LENGTH },
	{ "__get_bitmask", parse_getter, OP_BITMASK },
	{ "__get_rel_bitmask", parse_getter, OP_BITMASK },
	{ "__get_cpumask", parse_getter, OP_CPU_LIST },
	{ "__get_rel_cpumask", parse_getter, OP_CPU_LIST },
	{ "__print_flags", parse_lookup, OP_FLAGS },
	{ "__print_flags_u64", parse_lookup, OP_FLAGS },
	{ "__print_symbolic", parse_lookup, OP_SYMBOLIC },
	{ "__print_symbolic_u64", parse_lookup, OP_SYMBOLIC },
	{ "__print_hex", parse_hex, ' ' },
	{ "__print_hex_str", parse_hex, '\0' },
	{ "__print_array", parse_array },
	{ "__fswab16", parse_byte_swap, 2 },
	{ "__fswab32", parse_byte_swap, 4 },
	{ "__fswab64", parse_byte_swap, 8 },
	{ "__builtin_bswap16", parse_byte_swap, 2 },
	{ "__builtin_bswap32", parse_byte_swap, 4 },
	{ "__builtin_bswap64", parse_byte_swap, 8 },
	{ "__builtin_constant_p", parse_is_constant },
	{ "__builtin_expect", parse_expect },
	{ "__builtin_choose_expr", parse_compile_time_choice },
};

expression parse_call(struct parser *parser, struct token name)
{
	for (size_t i = 0; i < ARRAY_SIZE(helpers); i++)
		if (token_is(name, helpers[i].name))
			return helpers[i].parse(parser, helpers[i].variant);
	return parse_arguments(parser).all;
}
