/* What --when takes. */
#include "record/flight/trigger_syntax.h"

int LLVMFuzzerTestOneInput(const u8 *data, size_t size);

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	CLEANUP(arena_free) struct arena arena = { 0 };
	struct trigger trigger;

	if (!succeeded(
		    trigger_parse(arena_text(&arena, (const char *)data, size), &arena, &trigger)))
		return 0;

	bool is_timed = trigger.kind == TRIGGER_DELAY || trigger.kind == TRIGGER_FUNCTION ||
			trigger.kind == TRIGGER_PROBES;

	if (!*trigger.subject || is_timed != (trigger.limit > 0))
		abort();
	return 0;
}
