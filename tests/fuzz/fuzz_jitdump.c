#include <stdlib.h>

#include "symbols/jitdump.h"

#define FUNCTIONS_ASKED 64

int LLVMFuzzerTestOneInput(const u8 *data, size_t size);

static void check_function(const struct jitdump *dump, const struct jit_placement *placement)
{
	const struct jit_function *function = &dump->functions.items[placement->function];
	u64 last = function->offset + function->size - 1;
	const char *file;
	u32 line;

	if (last >= dump->size || function->eh_frame.size > function->offset ||
	    placement->address + function->size <= placement->address ||
	    jitdump_function_at(dump, last) != function ||
	    (jitdump_line_at(dump, last, &file, &line) && (!strlen(file) || !line)))
		abort();
}

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	struct jitdump dump = { 0 };

	error_free(jitdump_parse("dump", (struct bytes){ data, size }, &dump));
	for (size_t i = 0; i < MIN(dump.placements.count, FUNCTIONS_ASKED); i++)
		check_function(&dump, &dump.placements.items[i]);

	/* Wherever the file is cut, its parts give the same functions. */
	struct jitdump pieced = { 0 };
	struct error *error = NULL;

	for (size_t at = 0, step = 1; !error && at < size; at += step++)
		error = jitdump_parse_part(
			"dump", (struct bytes){ data + at, MIN(step, size - at) }, &pieced);
	if (pieced.functions.count != dump.functions.count ||
	    (dump.functions.count &&
	     vec_last(&pieced.functions).offset != vec_last(&dump.functions).offset))
		abort();
	error_free(error);
	jitdump_free(&pieced);
	jitdump_free(&dump);
	return 0;
}
