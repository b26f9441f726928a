#include "events/event_list.h"

#include <unistd.h>

const char *const tool_event_names[TOOL_EVENT_LIMIT] = { NULL, "duration_time", "user_time",
							 "system_time" };

struct pmus *event_list_pmus(struct event_list *event_list)
{
	if (!event_list->has_pmus)
		pmus_load(&event_list->pmus,
			  event_list->pmu_folder ? event_list->pmu_folder : PMU_FOLDER);
	event_list->has_pmus = true;
	return &event_list->pmus;
}

static void release_tracefs(struct event_list *event_list)
{
	if (event_list->tracefs_holder)
		closedir(event_list->tracefs_holder);
	event_list->tracefs_holder = NULL;
}

struct error *event_list_find_tracefs(struct event_list *event_list)
{
	AUTO_FREE char *folder = NULL;

	if (event_list->tracefs)
		return NULL;
	release_tracefs(event_list);
	TRY(event_list->leaves_no_mount ? tracefs_borrow(&folder, &event_list->tracefs_holder)
					: tracefs_find(&folder));
	event_list->tracefs = arena_strdup(&event_list->arena, folder);
	return NULL;
}

struct error *event_list_add_filter(struct event_list *event_list, const char *filter)
{
	struct arena *arena = &event_list->arena;

	if (!event_list->events.count)
		return error_new("a filter must follow the -e that it is for");
	for (size_t i = event_list->latest; i < event_list->events.count; i++) {
		struct selected_event *event = &event_list->events.items[i];

		if (event->attr.type != EVENT_TRACEPOINT)
			return error_new("%s takes no filter: only tracepoints do", event->name);
		event->filter = event->filter
					? arena_printf(arena, "(%s) && (%s)", event->filter, filter)
					: arena_strdup(arena, filter);
	}
	return NULL;
}

struct error *event_list_set_cgroups(struct event_list *event_list, const char *names)
{
	char *rest = arena_strdup(&event_list->arena, names);
	const char *only = strchr(names, ',') ? NULL : strsep(&rest, ",");

	vec_for_each(event, &event_list->events) {
		const struct selected_event *first = event_list->events.items;

		while (first->family != event->family)
			first++;

		const char *name = first != event ? first->cgroup : only ?: strsep(&rest, ",");

		event->cgroup = name && *name ? name : NULL;
	}
	return rest ? error_new("-G %s: more cgroups than events", names) : NULL;
}

void event_list_close_counters(struct event_list *event_list)
{
	vec_for_each(event, &event_list->events) {
		vec_for_each(counter, &event->counters)
			close(counter->fd);
		vec_free(&event->counters);
	}
	vec_for_each(anchor, &event_list->anchors)
		close(*anchor);
	vec_free(&event_list->anchors);
}

void event_list_free(struct event_list *event_list)
{
	event_list_close_counters(event_list);
	vec_free(&event_list->events);
	release_tracefs(event_list);
	processors_free(&event_list->processors);
	pmus_free(&event_list->pmus);
	arena_free(&event_list->arena);
	*event_list = (struct event_list){ 0 };
}
