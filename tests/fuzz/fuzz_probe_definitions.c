#include "base/text.h"
#include "probe/definition.h"
#include "probe/syntax.h"

int LLVMFuzzerTestOneInput(const u8 *data, size_t size);

/* What goes to the kernel must be the definition that was checked. */
static void check_round_trip(const struct probe_definition *definition, struct arena *arena)
{
	CLEANUP(buffer_free) struct buffer line = { 0 };
	AUTO_FREE definition_list again = { 0 };

	definition_write(definition, &line);
	if (line.size > LONGEST_DEFINITION)
		return;
	if (definitions_parse("again", bytes_of(buffer_text(&line)), arena, &again) ||
	    again.count != 1 || !is_same_event(again.items, definition) ||
	    again.items->kind != definition->kind || strcmp(again.items->file, definition->file) ||
	    again.items->offset != definition->offset ||
	    strcmp(again.items->arguments, definition->arguments))
		abort();
}

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	CLEANUP(arena_free) struct arena arena = { 0 };
	AUTO_FREE definition_list definitions = { 0 };

	error_free(definitions_parse("file", (struct bytes){ data, size }, &arena, &definitions));
	vec_for_each(definition, &definitions)
		check_round_trip(definition, &arena);
	return 0;
}
