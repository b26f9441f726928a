/* Nested JSON. `key` is NULL inside an array, and never needs escapes. */
#pragma once

#include "base/buffer.h"

struct json_writer {
	struct buffer *out;
	const char *spaced_colon; /* such as ": ", and then commas are spaced too; or NULL */
	bool needs_comma;
};

/* With its quotes. A byte that is not part of valid UTF-8 becomes U+FFFD. */
void json_string(struct buffer *out, const char *text);
/* Puts white space, such as a new line and its indent, before the next member. */
void json_break(struct json_writer *json, const char *space);
void json_fixed(struct json_writer *json, const char *key, double value, int decimals);

/* What comes before a value that the caller appends to `out`. */
static inline void json_key(struct json_writer *json, const char *key)
{
	if (json->needs_comma)
		buffer_char(json->out, ',');
	if (json->needs_comma && json->spaced_colon)
		buffer_char(json->out, ' ');
	json->needs_comma = true;
	if (!key)
		return;
	buffer_char(json->out, '"');
	buffer_string(json->out, key);
	buffer_char(json->out, '"');
	if (json->spaced_colon)
		buffer_string(json->out, json->spaced_colon);
	else
		buffer_char(json->out, ':');
}

static inline void json_open(struct json_writer *json, const char *key, char bracket)
{
	json_key(json, key);
	buffer_char(json->out, bracket);
	json->needs_comma = false;
}

static inline void json_close(struct json_writer *json, char bracket)
{
	buffer_char(json->out, bracket);
	json->needs_comma = true;
}

/* `value` is JSON already. */
static inline void json_literal(struct json_writer *json, const char *key, const char *value)
{
	json_key(json, key);
	buffer_string(json->out, value);
}

static inline void json_bool(struct json_writer *json, const char *key, bool value)
{
	json_literal(json, key, value ? "true" : "false");
}

/* NULL gives null. */
static inline void json_text(struct json_writer *json, const char *key, const char *text)
{
	json_key(json, key);
	if (text)
		json_string(json->out, text);
	else
		buffer_string(json->out, "null");
}

static inline void json_unsigned(struct json_writer *json, const char *key, u64 value)
{
	json_key(json, key);
	buffer_unsigned(json->out, value, 0);
}

static inline void json_signed(struct json_writer *json, const char *key, s64 value)
{
	json_key(json, key);
	buffer_signed(json->out, value, 0);
}

static inline void json_unsigned_or_null(struct json_writer *json, const char *key, u64 value,
					 bool is_known)
{
	if (is_known)
		json_unsigned(json, key, value);
	else
		json_literal(json, key, "null");
}

/* As text, "0x1f", since many readers keep only 53 bits of a number. */
static inline void json_address(struct json_writer *json, const char *key, u64 address)
{
	json_literal(json, key, "\"0x");
	buffer_hex(json->out, address, 0);
	buffer_char(json->out, '"');
}

/* An array with `value` for each `index` below `count`. `add` is such as json_unsigned. */
/* NOLINTBEGIN(bugprone-macro-parentheses) */
#define JSON_ARRAY(json, key, add, index, count, value)          \
	do {                                                     \
		json_open(json, key, '[');                       \
		for (size_t index = 0; index < (count); index++) \
			add(json, NULL, value);                  \
		json_close(json, ']');                           \
	} while (0)
/* NOLINTEND(bugprone-macro-parentheses) */
