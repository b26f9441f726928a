#include "base/text.h"
#include "cli/options.h"
#include "support/unit.h"

struct shared {
	const char *input;
	bool force;
};

struct settings {
	bool show, no_inherit;
	enum choice children;
	unsigned verbose, count;
	u64 size;
	double limit;
	const char *sort, *graph;
	string_list events, operands;
	struct shared shared;
	struct arena words;
};

static struct error *take_graph(void *field, const char *value)
{
	*(const char **)field = value ? value : "default";
	return value && !strcmp(value, "bad") ? error_new("no such graph") : NULL;
}

static const struct option shared_options[] = {
	{ OPTION_STRING, 'i', "input", offsetof(struct shared, input), "FILE" },
	{ OPTION_FLAG, 's', "force", offsetof(struct shared, force) },
	{ 0 },
};

#define FIELD(name) offsetof(struct settings, name)

static const struct option options[] = {
	{ OPTION_GROUP, .offset = FIELD(shared), .group = shared_options },
	{ OPTION_FLAG, 'n', "show", FIELD(show) },
	{ OPTION_FLAG, 0, "no-inherit", FIELD(no_inherit) },
	{ OPTION_CHOICE, 0, "children", FIELD(children) },
	{ OPTION_COUNT, 'v', "verbose", FIELD(verbose) },
	{ OPTION_UNSIGNED, 'c', "count", FIELD(count), "N" },
	{ OPTION_U64, 0, "show-size", FIELD(size), "N" },
	{ OPTION_DOUBLE, 0, "limit", FIELD(limit), "PERCENT" },
	{ OPTION_STRING, 's', "sort", FIELD(sort), "KEYS" },
	{ OPTION_STRING, 0, "sorting", FIELD(sort), "KEYS" },
	{ OPTION_LIST, 'e', "event", FIELD(events), "EVENT" },
	{ OPTION_CALL, 'g', "graph", FIELD(graph), "KIND", .value_is_optional = true,
	  .call = take_graph },
	{ OPTION_MISSING, 'G', "gtk" },
	{ 0 },
};

static void settings_free(struct settings *settings)
{
	vec_free(&settings->events);
	vec_free(&settings->operands);
	arena_free(&settings->words);
}

static struct error *parse(const char *line, bool options_come_first, struct settings *settings)
{
	const struct command command = { "demo", .options = options,
					 .options_come_first = options_come_first };
	string_list words = { 0 };

	vec_push(&words, "demo");
	text_split(line, ' ', &settings->words, &words);

	struct error *error = options_parse(&command, (int)words.count, (char **)words.items,
					    settings, &settings->operands);

	vec_free(&words);
	return error;
}

#define PARSED(name, line)                                   \
	CLEANUP(settings_free) struct settings name = { 0 }; \
	assert_no_error(parse(line, false, &(name)))

static void assert_refused(const char *line, const char *words)
{
	CLEANUP(settings_free) struct settings settings = { 0 };

	assert_error_mentions(parse(line, false, &settings), words);
}

TEST(takes_a_value_in_every_form)
{
	static const char *const lines[] = { "-c5",       "-c 5",      "-nc5",      "-vnc 5",
					     "--count=5", "--count 5", "--cou 0x5", "-c1 -c5" };

	for (size_t i = 0; i < ARRAY_SIZE(lines); i++) {
		PARSED(settings, lines[i]);
		assert_int_equal(settings.count, 5);
		assert_int_equal(settings.operands.count, 0);
	}
}

TEST(stores_each_kind)
{
	PARSED(settings, "-nvv -v --show-size 18446744073709551615 --limit=.5 -e a -eb --sort -x");
	assert_true(settings.show);
	assert_int_equal(settings.verbose, 3);
	assert_true(settings.size == UINT64_MAX);
	assert_true(settings.limit == 0.5);
	assert_int_equal(settings.events.count, 2);
	assert_string_equal(settings.events.items[1], "b");
	assert_string_equal(settings.sort, "-x");
	assert_int_equal(settings.children, CHOICE_DEFAULT);
}

TEST(negates)
{
	PARSED(off, "-nv -sx -ea --no-show --no-verb --no-sort --no-event --no-chi --no-inh");
	assert_false(off.show || off.verbose || off.sort || off.events.count);
	assert_int_equal(off.children, CHOICE_NO);
	assert_true(off.no_inherit);

	PARSED(on, "--no-children --children --no-inherit --inherit");
	assert_int_equal(on.children, CHOICE_YES);
	assert_false(on.no_inherit);
}

TEST(an_optional_value_never_starts_with_a_dash)
{
	PARSED(last, "-ng");
	assert_string_equal(last.graph, "default");
	PARSED(before_option, "-g -n");
	assert_string_equal(before_option.graph, "default");
	assert_true(before_option.show);
	PARSED(next, "--graph flat");
	assert_string_equal(next.graph, "flat");
	PARSED(joined, "-gn");
	assert_string_equal(joined.graph, "n");
}

TEST(a_command_wins_a_letter_from_its_group)
{
	PARSED(settings, "-s key -i file");
	assert_string_equal(settings.sort, "key");
	assert_string_equal(settings.shared.input, "file");
	assert_false(settings.shared.force);
	PARSED(by_name, "--force");
	assert_true(by_name.shared.force);
}

TEST(a_prefix_of_two_names_for_one_option_is_unique)
{
	PARSED(settings, "--sor key");
	assert_string_equal(settings.sort, "key");
}

TEST(collects_operands)
{
	PARSED(mixed, "one -n - -- -v");
	assert_int_equal(mixed.operands.count, 3);
	assert_string_equal(mixed.operands.items[2], "-v");
	assert_true(mixed.show && !mixed.verbose);

	CLEANUP(settings_free) struct settings program = { 0 };

	assert_no_error(parse("-v ls -n -- x", true, &program));
	assert_int_equal(program.operands.count, 4);
	assert_false(program.show);
}

TEST(names_the_cause_of_a_refusal)
{
	assert_refused("--sho", "could be --show or --show-size");
	assert_refused("--cuont 1", "did you mean --count?");
	assert_refused("--no-chlidren", "did you mean --no-children?");
	assert_refused("--no-count", "no option --no-count");
	assert_refused("--=1", "no option --;");
	assert_refused("-nz", "no option -z");
	assert_refused("-sort x", "two dashes");
	assert_refused("-c", "-c needs a value");
	assert_refused("--show=1", "--show takes no value");
	assert_refused("--no-sort=x", "--no-sort takes no value");
	assert_refused("-c -1", "-c: '-1' is not a whole number");
	assert_refused("--count=", "'' is not a whole number");
	assert_refused("-c 4294967296", "too large");
	assert_refused("--show-size 18446744073709551616", "too large");
	assert_refused("--limit nan", "not a number");
	assert_refused("--limit 5x", "not a number");
	assert_refused("-g bad", "-g: no such graph");
	assert_refused("--gtk", "--gtk is an option of perf demo that afar does not have");
	assert_refused("-nG", "-G is an option of perf demo");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(takes_a_value_in_every_form),
		cmocka_unit_test(stores_each_kind),
		cmocka_unit_test(negates),
		cmocka_unit_test(an_optional_value_never_starts_with_a_dash),
		cmocka_unit_test(a_command_wins_a_letter_from_its_group),
		cmocka_unit_test(a_prefix_of_two_names_for_one_option_is_unique),
		cmocka_unit_test(collects_operands),
		cmocka_unit_test(names_the_cause_of_a_refusal),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
