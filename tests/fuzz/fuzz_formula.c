/* The formulas of metrics. The first line is compiled, and each later one defines a, b, c and so
 * on. */
#include "base/text.h"
#include "events/metrics/formula.h"

int LLVMFuzzerTestOneInput(const u8 *data, size_t size);

static const char *line_named(void *context, const char *name)
{
	const string_list *lines = context;
	size_t index = (u8)*name - (size_t)'a' + 1;

	return *name >= 'a' && !name[1] && index < lines->count ? lines->items[index] : NULL;
}

static bool length_of_name(void *context UNUSED, const char *name, const char *argument,
			   double *value)
{
	*value = (double)strlen(argument ?: name + 1);
	return !strchr(name, '_');
}

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	CLEANUP(arena_free) struct arena arena = { 0 };
	CLEANUP(formula_free) struct formula formula = { 0 };
	AUTO_FREE string_list lines = { 0 };
	const struct formula_scope scope = { line_named, length_of_name, &lines };

	text_split(arena_text(&arena, size ? (const char *)data : "", size), '\n', &arena, &lines);
	if (!lines.count || !succeeded(formula_compile(&formula, lines.items[0], &scope)))
		return 0;

	AUTO_FREE double *values = xcalloc(formula.inputs.count + 1, sizeof(*values));

	for (size_t i = 0; i < formula.inputs.count; i++)
		values[i] = (double)strlen(formula.inputs.items[i]) - 1;
	formula_evaluate(&formula, values);
	return 0;
}
