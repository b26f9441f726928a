/* -e and the other values of record that have a syntax, on the made-up machine in tests/machine. */
#include "capture/event_terms.h"
#include "capture/sampling.h"

int LLVMFuzzerTestOneInput(const u8 *data, size_t size);

static void check_groups(const struct selection *selection)
{
	for (size_t i = 0; i < selection->events.count; i++) {
		const struct selected_event *event = &selection->events.items[i];

		if (event->leader > i || !event->name || !event->attr.size ||
		    i - event->leader >= selection->events.items[event->leader].group_size ||
		    i + event->group_size > selection->events.count)
			abort();
	}
}

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	struct selection selection = { .pmu_folder = SOURCE_DIR "/tests/machine/devices",
				       .tracefs = SOURCE_DIR "/tests/machine/tracing" };
	AUTO_FREE char *text = xstrndup(size ? (const char *)data : "", size);
	struct call_graph graph;
	u64 branches;
	s32 clock;

	error_free(selection_add(&selection, text));
	check_groups(&selection);
	vec_for_each(event, &selection.events)
		event_name_with_modifiers(event->name, "u", &selection.arena);
	error_free(selection_set_cgroups(&selection, text));
	selection_free(&selection);
	error_free(call_graph_parse(text, &graph));
	error_free(branch_filter_parse(text, &branches));
	error_free(clock_parse(text, &clock));
	return 0;
}
