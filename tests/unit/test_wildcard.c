#include <fnmatch.h>
#include <stdio.h>

#include "base/wildcard.h"
#include "support/unit.h"

static const char *const parts[] = {
	"",
	"a",
	"B",
	"*",
	"?",
	"]",
	"-",
	"\\*",
	"\\[",
	"[ab]",
	"[!a]",
	"[^B]",
	"[a-c]",
	"[A-C]",
	"[]a]",
	"[a-]",
	"[\\]]",
	"[[:digit:]]",
	"[![:upper:]/]",
};
static const char *const texts[] = {
	"",     "a",  "A",  "b",  "B",  "7",  "*",   "[",    "]",   "-",    "/",
	"\xe9", "aa", "aB", "a7", "a]", "[a", "aab", "abab", "a/B", "a-b7",
};

static void compare(const char *pattern, const char *text)
{
	if (wildcard_matches(pattern, text) != !fnmatch(pattern, text, 0) ||
	    wildcard_matches_any_case(pattern, text) != !fnmatch(pattern, text, FNM_CASEFOLD))
		fail_msg("'%s' on '%s'", pattern, text);
}

static void agrees_with_fnmatch(void **state UNUSED)
{
	const size_t count = ARRAY_SIZE(parts);
	char pattern[64];

	for (size_t i = 0; i < count * count * count; i++) {
		snprintf(pattern, sizeof(pattern), "%s%s%s", parts[i % count],
			 parts[i / count % count], parts[i / count / count]);
		for (size_t text = 0; text < ARRAY_SIZE(texts); text++)
			compare(pattern, texts[text]);
	}
}

static void an_unfinished_set_is_plain_text(void **state UNUSED)
{
	assert_true(wildcard_matches("operator[", "operator["));
	assert_true(wildcard_matches("operator[]", "operator[]"));
	assert_true(wildcard_matches("[!*", "[!a"));
	assert_false(wildcard_matches("[a-", "a"));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(agrees_with_fnmatch),
		cmocka_unit_test(an_unfinished_set_is_plain_text),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
