/* The tokens of C, as far as print formats use them. */
#pragma once

#include "base/buffer.h"

enum token_kind {
	TOKEN_END,
	TOKEN_WORD,
	TOKEN_NUMBER,
	TOKEN_STRING,    /* with its quotes */
	TOKEN_CHARACTER, /* likewise */
	TOKEN_PUNCTUATION
};

struct token {
	enum token_kind kind;
	const char *text;
	size_t length;
};

/* The first token between `at` and `end`. */
struct token token_at(const char *at, const char *end);

static inline struct token token_after(struct token token, const char *end)
{
	return token_at(token.text + token.length, end);
}

static inline bool token_is(struct token token, const char *text)
{
	return token.length == strlen(text) && !memcmp(token.text, text, token.length);
}

/* Appends what the inside of a string or character literal stands for. */
void unescape(const char *text, size_t length, struct buffer *out);
