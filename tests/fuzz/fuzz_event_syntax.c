/* -e and the other values of record that have a syntax, on the made-up machine in tests/machine. */
#include "events/event_terms.h"
#include "record/sampling.h"

int LLVMFuzzerTestOneInput(const u8 *data, size_t size);

static void check_groups(const struct event_list *event_list)
{
	for (size_t i = 0; i < event_list->events.count; i++) {
		const struct selected_event *event = &event_list->events.items[i];

		if (event->leader > i || !event->name || !event->attr.size ||
		    i - event->leader >= event_list->events.items[event->leader].group_size ||
		    i + event->group_size > event_list->events.count)
			abort();
	}
}

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	struct event_list event_list = { .pmu_folder = SOURCE_DIR "/tests/machine/devices",
					 .tracefs = SOURCE_DIR "/tests/machine/tracing" };
	AUTO_FREE char *text = xstrndup(size ? (const char *)data : "", size);
	struct call_graph graph;
	u64 branches;
	s32 clock;

	error_free(event_list_add(&event_list, text));
	check_groups(&event_list);
	vec_for_each(event, &event_list.events)
		event_name_with_modifiers(event->name, "u", &event_list.arena);
	error_free(event_list_set_cgroups(&event_list, text));
	event_list_free(&event_list);
	error_free(call_graph_parse(text, &graph));
	error_free(branch_filter_parse(text, &branches));
	error_free(clock_parse(text, &clock));
	return 0;
}
