#include "base/wildcard.h"

#include <ctype.h>

#include "base/text.h"

static const struct {
	const char *name;
	int (*holds)(int);
} classes[] = {
	{ "[:alnum:]", isalnum }, { "[:alpha:]", isalpha }, { "[:blank:]", isblank },
	{ "[:cntrl:]", iscntrl }, { "[:digit:]", isdigit }, { "[:graph:]", isgraph },
	{ "[:lower:]", islower }, { "[:print:]", isprint }, { "[:punct:]", ispunct },
	{ "[:space:]", isspace }, { "[:upper:]", isupper }, { "[:xdigit:]", isxdigit },
};

static int folded(char letter, bool any_case)
{
	return any_case ? tolower((u8)letter) : (u8)letter;
}

static int take_letter(const char **at, bool any_case)
{
	if (**at == '\\' && (*at)[1])
		++*at;
	return folded(*(*at)++, any_case);
}

/* One class, range or letter of a set. */
static bool take_member(const char **at, char letter, bool any_case)
{
	for (size_t i = 0; i < ARRAY_SIZE(classes); i++) {
		if (starts_with(*at, classes[i].name)) {
			*at += strlen(classes[i].name);
			return classes[i].holds((u8)letter);
		}
	}

	int first = take_letter(at, any_case), last = first;

	if (**at == '-' && (*at)[1] && (*at)[1] != ']') {
		++*at;
		last = take_letter(at, any_case);
	}
	return first <= folded(letter, any_case) && folded(letter, any_case) <= last;
}

/* Passes the part of the pattern that stands for one letter, and says whether this one fits. */
static bool take_element(const char **pattern, char letter, bool any_case)
{
	const char *at = *pattern + 1;

	if (**pattern == '?') {
		*pattern = at;
		return true;
	}
	if (**pattern == '[') {
		bool is_inverted = *at == '!' || *at == '^', is_member = false;

		at += is_inverted;
		/* A `]` that comes first is a member, and a `[` without its end is a letter. */
		for (const char *first = at; *at && (*at != ']' || at == first);)
			is_member |= take_member(&at, letter, any_case);
		if (*at) {
			*pattern = at + 1;
			return is_member != is_inverted;
		}
	}
	return take_letter(pattern, any_case) == folded(letter, any_case);
}

static bool matches(const char *pattern, const char *text, bool any_case)
{
	/* After a mismatch only the last star needs to take one more letter. */
	const char *after_star = NULL, *star_end = NULL;

	while (*text) {
		if (*pattern == '*') {
			after_star = ++pattern;
			star_end = text;
		} else if (*pattern && take_element(&pattern, *text, any_case)) {
			text++;
		} else if (after_star) {
			pattern = after_star;
			text = ++star_end;
		} else {
			return false;
		}
	}
	return !pattern[strspn(pattern, "*")];
}

bool wildcard_matches(const char *pattern, const char *text)
{
	return matches(pattern, text, false);
}

bool wildcard_matches_any_case(const char *pattern, const char *text)
{
	return matches(pattern, text, true);
}
