#include "stacks/folded_stacks.h"

int LLVMFuzzerTestOneInput(const u8 *data, size_t size);

static void check_line(const struct folded_line *line)
{
	struct bytes rest = line->stack, name;
	size_t covered = 0;

	while (folded_stack_pop(&rest, &name))
		covered += name.size + 1;
	if (!line->count || covered != line->stack.size + 1)
		abort();
}

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	struct folded_stacks folded = { 0 };

	if (succeeded(folded_stacks_parse("stacks", (struct bytes){ data, size }, &folded)) &&
	    !folded.unit)
		abort();
	vec_for_each(line, &folded.lines)
		check_line(line);
	folded_stacks_free(&folded);
	return 0;
}
