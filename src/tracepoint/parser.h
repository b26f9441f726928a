/* Parsing the C expressions of a print format. After a syntax error `failed` is set for good. */
#pragma once

#include "tracepoint/builder.h"
#include "tracepoint/lexer.h"

#define MOST_VARIABLES 32

struct parser {
	struct builder builder;
	struct token token; /* the next one */
	const char *end;
	bool failed;
	unsigned depth;
	/* Those of the statement expressions that macros such as min() leave behind. */
	struct {
		struct token name;
		expression value;
	} variables[MOST_VARIABLES];
	unsigned variable_count;
};

static inline struct token parser_take(struct parser *parser)
{
	struct token token = parser->token;

	parser->token = token_after(token, parser->end);
	return token;
}

static inline bool parser_accept(struct parser *parser, const char *text)
{
	if (!token_is(parser->token, text))
		return false;
	parser_take(parser);
	return true;
}

/* Skips all that is left, so that every loop ends. Gives an unknown value. */
expression parser_fail(struct parser *parser);
void parser_expect(struct parser *parser, const char *text);

expression parse_expression(struct parser *parser);
/* One string literal, or several in a row. */
void parse_string(struct parser *parser, struct buffer *text);
expression parse_field_name(struct parser *parser);
/* From after the opening parenthesis. */
expression parse_call(struct parser *parser, struct token name);
