/* The fields of a line in kallsyms and in perf-PID.map. Each function consumes what it reads. */
#pragma once

#include "base/cursor.h"

#define MAX_HEX_DIGITS 16

static inline bool is_separator(u8 c)
{
	return c == ' ' || c == '\t';
}

/* False if none comes next. */
static inline bool take_separators(struct cursor *line)
{
	const u8 *start = line->at;

	while (line->at < line->end && is_separator(*line->at))
		line->at++;
	return line->at > start;
}

/* A hexadecimal number and the space after it. Gives how many digits it has, or 0. */
static inline size_t take_hex_field(struct cursor *line, u64 *value)
{
	/* The digit's value plus one. A table, since digits and letters alternate at random. */
	static const u8 digits[256] = {
		['0'] = 1, 2,  3,  4,  5,  6,          7,  8,  9,  10, ['A'] = 11,
		12,        13, 14, 15, 16, ['a'] = 11, 12, 13, 14, 15, 16,
	};
	const u8 *at = line->at, *end = line->end;
	u64 number = 0;

	if (end - at > 2 && at[0] == '0' && (at[1] | ' ') == 'x')
		at += 2;

	const u8 *start = at;

	for (; at < end && digits[*at]; at++)
		number = number * 16 + digits[*at] - 1;
	line->at = at;
	*value = number;
	return at - start <= MAX_HEX_DIGITS && take_separators(line) ? (size_t)(at - start) : 0;
}
