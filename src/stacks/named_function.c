#include "stacks/named_function.h"

#include "base/sort.h"
#include "base/text.h"
#include "symbols/demangle.h"

struct candidate {
	struct named_function *function;
	const char *mangled; /* or NULL */
	u32 rank;            /* among the symbols of its name, from 1; 0 if there is no other */
};

typedef VEC(struct candidate) candidate_list;

static int by_name(const struct candidate *a, const struct candidate *b)
{
	return strcmp(a->function->name, b->function->name)
		       ?: strcmp(a->function->dso, b->function->dso);
}

static int by_name_and_start(const void *left, const void *right)
{
	const struct candidate *a = left, *b = right;

	return by_name(a, b) ?: COMPARE(a->function->start, b->function->start);
}

/* With source lines, one symbol is many candidates. */
static void rank(candidate_list *candidates)
{
	struct candidate *items = candidates->items;

	vec_sort(candidates, by_name_and_start);
	for (size_t first = 0, end; first < candidates->count; first = end) {
		items[first].rank = 1;
		for (end = first + 1;
		     end < candidates->count && !by_name(&items[first], &items[end]); end++)
			items[end].rank = items[end - 1].rank + (items[end].function->start !=
								 items[end - 1].function->start);
		if (items[end - 1].rank == 1)
			for (size_t i = first; i < end; i++)
				items[i].rank = 0;
	}
}

static void demangle_name(struct stack_table *table, struct candidate *candidate,
			  bool parameter_lists)
{
	CLEANUP(buffer_free) struct buffer text = { 0 };

	if (candidate->mangled && demangle(candidate->mangled, parameter_lists, &text))
		candidate->function->name = stack_table_add_name(table, buffer_text(&text));
}

void tell_namesakes_apart(named_function_list *functions, const id_list *mangled,
			  bool parameter_lists, struct stack_table *table)
{
	AUTO_FREE candidate_list candidates = { 0 };
	size_t next_mangled = 0;

	for (u32 id = 0; id < functions->count; id++) {
		struct candidate candidate = { &functions->items[id] };

		if (next_mangled < mangled->count && mangled->items[next_mangled] == id) {
			candidate.mangled = candidate.function->name;
			next_mangled++;
		}
		demangle_name(table, &candidate, parameter_lists);
		if (candidate.function->has_symbol)
			vec_push(&candidates, candidate);
	}
	rank(&candidates);
	vec_for_each(candidate, &candidates)
		if (candidate->rank)
			demangle_name(table, candidate, true);
	rank(&candidates);
	vec_for_each(candidate, &candidates) {
		if (!candidate->rank)
			continue;

		AUTO_FREE char *name =
			xasprintf("%s #%" PRIu32, candidate->function->name, candidate->rank);

		candidate->function->name = stack_table_add_name(table, name);
	}
}
