#include "tracepoint/lexer.h"

#include <ctype.h>

#include "base/names.h"

static bool is_word_character(char c)
{
	return isalnum((u8)c) || c == '_';
}

static size_t punctuation_length(const char *at, const char *end)
{
	const char pair[] = { at[0], end - at > 1 ? at[1] : 0, 0 };

	return is_among(pair, NAMES("->", "<<", ">>", "<=", ">=", "==", "!=", "&&", "||")) ? 2 : 1;
}

/* An unclosed literal becomes punctuation, which no rule of the grammar accepts. */
static struct token literal_at(const char *at, const char *end)
{
	size_t left = (size_t)(end - at);

	for (size_t i = 1; i < left; i += at[i] == '\\' ? 2 : 1)
		if (at[i] == *at)
			return (struct token){ *at == '"' ? TOKEN_STRING : TOKEN_CHARACTER, at,
					       i + 1 };
	return (struct token){ TOKEN_PUNCTUATION, at, left };
}

struct token token_at(const char *at, const char *end)
{
	while (at < end && isspace((u8)*at))
		at++;
	if (at == end)
		return (struct token){ TOKEN_END, at, 0 };
	if (*at == '"' || *at == '\'')
		return literal_at(at, end);
	if (!is_word_character(*at))
		return (struct token){ TOKEN_PUNCTUATION, at, punctuation_length(at, end) };

	struct token token = { isdigit((u8)*at) ? TOKEN_NUMBER : TOKEN_WORD, at, 0 };

	while (at + token.length < end && is_word_character(at[token.length]))
		token.length++;
	return token;
}

static bool is_octal(const char *at, const char *end)
{
	return at < end && *at >= '0' && *at <= '7';
}

/* `*at` is just past the backslash. */
static char take_escape(const char **at, const char *end)
{
	if (is_octal(*at, end)) {
		unsigned value = 0;

		for (int digits = 0; digits < 3 && is_octal(*at, end); digits++)
			value = value * 8 + (unsigned)(*(*at)++ - '0');
		return (char)value;
	}

	char letter = *(*at)++;

	return letter == 'n' ? '\n' : letter == 't' ? '\t' : letter == 'r' ? '\r' : letter;
}

void unescape(const char *text, size_t length, struct buffer *out)
{
	for (const char *end = text + length; text < end;) {
		char c = *text++;

		buffer_char(out, c == '\\' && text < end ? take_escape(&text, end) : c);
	}
}
