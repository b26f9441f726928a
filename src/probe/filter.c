#include "probe/filter.h"

#include "base/text.h"
#include "base/wildcard.h"

/* It bounds the recursion. */
#define LONGEST_FILTER 1024
#define BLANKS " \t\r\n"

struct name_filter {
	char operation; /* '!', '&', '|', or 0 for a pattern */
	const char *pattern;
	const struct name_filter *left, *right;
};

struct filter_parser {
	const char *at;
	struct arena *arena;
};

static bool take(struct filter_parser *parser, char mark)
{
	parser->at += strspn(parser->at, BLANKS);
	if (*parser->at != mark)
		return false;
	parser->at += mark != 0;
	return true;
}

static const struct name_filter *node(struct filter_parser *parser, struct name_filter content)
{
	return arena_copy(parser->arena, &content, sizeof(content));
}

static const struct name_filter *parse_chain(struct filter_parser *parser, char operation);

/* These give NULL where the text makes no sense. */
static const struct name_filter *parse_operand(struct filter_parser *parser)
{
	const struct name_filter *inner;

	if (take(parser, '!')) {
		inner = parse_operand(parser);
		return inner ? node(parser, (struct name_filter){ '!', .left = inner }) : NULL;
	}
	if (take(parser, '(')) {
		inner = parse_chain(parser, '|');
		return inner && take(parser, ')') ? inner : NULL;
	}

	size_t length = strcspn(parser->at, BLANKS "&|()");
	const char *pattern = arena_text(parser->arena, parser->at, length);

	parser->at += length;
	return length ? node(parser, (struct name_filter){ .pattern = pattern }) : NULL;
}

static const struct name_filter *parse_chain(struct filter_parser *parser, char operation)
{
	const struct name_filter *left =
		operation == '|' ? parse_chain(parser, '&') : parse_operand(parser);

	if (!left || !take(parser, operation))
		return left;

	const struct name_filter *right = parse_chain(parser, operation);

	return right ? node(parser, (struct name_filter){ operation, NULL, left, right }) : NULL;
}

struct error *name_filter_parse(const char *text, struct arena *arena,
				const struct name_filter **filter)
{
	struct filter_parser parser = { text, arena };

	if (strlen(text) > LONGEST_FILTER)
		return error_new("a filter is longer than the limit of %d characters",
				 LONGEST_FILTER);
	*filter = parse_chain(&parser, '|');
	if (*filter && take(&parser, 0))
		return NULL;
	return error_new("'%s': character %td: a filter is patterns joined by !, &, | and ( )",
			 text, parser.at - text + 1);
}

static bool passes(const struct name_filter *filter, const char *whole, const char *part)
{
	switch (filter->operation) {
	case '!':
		return !passes(filter->left, whole, part);
	case '&':
		return passes(filter->left, whole, part) && passes(filter->right, whole, part);
	case '|':
		return passes(filter->left, whole, part) || passes(filter->right, whole, part);
	default:
		return wildcard_matches(filter->pattern, whole) ||
		       (part && wildcard_matches(filter->pattern, part));
	}
}

bool name_filter_passes_event(const struct name_filter *filter, const char *group,
			      const char *event)
{
	AUTO_FREE char *whole = xasprintf("%s:%s", group, event);

	return passes(filter, whole, event);
}

bool name_filter_passes(const struct name_filter *filter, const char *name)
{
	return passes(filter, name, NULL);
}
