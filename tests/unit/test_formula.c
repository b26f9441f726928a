/* The formulas of metrics. */
#include <math.h>

#include "base/buffer.h"
#include "base/text.h"
#include "events/metrics/formula.h"
#include "support/unit.h"

static const char *definition(void *context UNUSED, const char *name)
{
	static const char *const formulas[][2] = {
		{ "ratio", "six / two" }, { "hen", "egg + 1" }, { "egg", "hen" }, { "cut", "1 +" }
	};

	for (size_t i = 0; i < ARRAY_SIZE(formulas); i++)
		if (!strcmp(name, formulas[i][0]))
			return formulas[i][1];
	return NULL;
}

static bool constant(void *context UNUSED, const char *name, const char *argument, double *value)
{
	*value = argument ? !strcmp(argument, "top-down") : !strcmp(name, "#on");
	return !strstr(name, "unknown");
}

static const struct formula_scope scope = { definition, constant };

static double value_of(const char *text)
{
	CLEANUP(formula_free) struct formula formula = { 0 };
	double values[4];

	assert_no_error(formula_compile(&formula, text, &scope));
	for (size_t i = 0; i < formula.inputs.count; i++) {
		const char *name = formula.inputs.items[i];

		values[i] = !strcmp(name, "six") ? 6 : !strcmp(name, "two") ? 2 : NAN;
	}
	return formula_evaluate(&formula, values);
}

static void assert_inputs(const char *text, const char *expected)
{
	CLEANUP(formula_free) struct formula formula = { 0 };
	CLEANUP(buffer_free) struct buffer names = { 0 };

	assert_no_error(formula_compile(&formula, text, &scope));
	vec_for_each(name, &formula.inputs)
		buffer_printf(&names, "%s ", *name);
	assert_string_equal(buffer_text(&names), expected);
}

static void assert_refused(const char *text, const char *words)
{
	CLEANUP(formula_free) struct formula formula = { 0 };

	assert_error_mentions(formula_compile(&formula, text, &scope), words);
}

TEST(operators_and_their_order)
{
	static const struct {
		const char *text;
		double value;
	} cases[] = {
		{ "six - two - 1", 3 },
		{ "1 + six * two / 4", 4 },
		{ "-six*-(two+.5)", 15 },
		{ "1e3 % six + 0x10", 20 },
		{ "min(six, two) + 10 * max(six, two)", 62 },
		{ "d_ratio(six, two) + d_ratio(six, two - 2)", 3 },
		{ "1 if six < two else 2 if six > = 6 else 3", 2 },
		{ "two > 1 | six < 1 & two < 1", 1 },
		{ "0 | two <= 2 ^ 1", 0 },
		{ "ratio * ratio", 9 },
	};

	array_for_each(each, cases, ARRAY_SIZE(cases))
		if (fabs(value_of(each->text) - each->value) > 1e-9 || isnan(value_of(each->text)))
			fail_msg("%s is %g", each->text, value_of(each->text));
}

TEST(what_is_unknown_stays_unknown)
{
	assert_true(isnan(value_of("six / (two - 2)")));
	assert_true(isnan(value_of("six % 0")));
	assert_true(isnan(value_of("max(lost, 0)")));
	assert_true(isnan(value_of("d_ratio(lost, 0)")));
	assert_true(isnan(value_of("1 if lost > 1 else 2")));
	assert_false(isnan(value_of("lost if two > 2 else 2")));
}

TEST(only_needed_events_are_inputs)
{
	assert_inputs("a.b:k / cpu@c\\-d\\,cmask\\=1@u + a.b:k", "a.b:k cpu/c-d,cmask=1/u ");
	assert_inputs("a if #on else b + #unknown", "a ");
	assert_inputs("a if has_event(top\\-down) & #off else ratio", "six two ");
	assert_inputs("iffy if elsewhere else 4k", "iffy elsewhere 4k ");
}

TEST(faults_are_named)
{
	CLEANUP(buffer_free) struct buffer text = { 0 };

	assert_refused("", "expected a number or a name at the end");
	assert_refused("a b", "expected an operator at 'b'");
	assert_refused("min(a)", "expected ','");
	assert_refused("a if b", "expected 'else'");
	assert_refused("2 * cut", "cut: expected a number");
	assert_refused("hen", "hen is defined by itself");
	assert_refused("a * #unknown", "#unknown is not known");
	buffer_repeat(&text, '(', DEEPEST_FORMULA);
	assert_refused(buffer_text(&text), "nested more than");
	buffer_repeat(&text, ' ', LONGEST_FORMULA);
	assert_refused(buffer_text(&text), "longer than");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(operators_and_their_order),
		cmocka_unit_test(what_is_unknown_stays_unknown),
		cmocka_unit_test(only_needed_events_are_inputs),
		cmocka_unit_test(faults_are_named),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
