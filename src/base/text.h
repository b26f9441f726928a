/* Taking text apart. */
#pragma once

#include "base/arena.h"
#include "base/error.h"
#include "base/vec.h"

static inline bool starts_with(const char *text, const char *prefix)
{
	return !strncmp(text, prefix, strlen(prefix));
}

static inline bool ends_with(const char *text, const char *suffix)
{
	size_t length = strlen(text), suffix_length = strlen(suffix);

	return length >= suffix_length && !strcmp(text + length - suffix_length, suffix);
}

static inline struct bytes bytes_of(const char *text)
{
	return (struct bytes){ (const u8 *)text, strlen(text) };
}

/* What follows the last slash. */
const char *path_base_name(const char *path);
/* For qsort() over an array of strings. */
int compare_strings(const void *left, const void *right);
/* Appends the parts of `text` between separators, trimmed; empty ones are left out. */
void text_split(const char *text, char separator, struct arena *arena, string_list *parts);
/* The whole of `text` as a number: decimal, or hexadecimal after 0x. */
bool text_to_u64(const char *text, u64 *value);

struct bytes without_byte_order_mark(struct bytes text);
/* Says what the file is instead, if it starts as UTF-16, compressed data or a program does. */
struct error *text_check_form(const char *path, struct bytes text);

/* The lines of a text file as people save it: CRLF or CR, a byte-order mark, no last newline. */
struct lines {
	struct bytes rest;
	size_t number; /* of the line last given, from 1 */
	char ending;
};

struct lines lines_of(struct bytes text);
/* The next line that is not blank, without white space at either end. */
bool lines_next(struct lines *lines, struct bytes *line);

static inline bool is_known(const char *text)
{
	return text && *text;
}
