#include "capture/selection.h"

#include "capture/counters.h"

const char *const tool_event_names[TOOL_EVENT_LIMIT] = { NULL, "duration_time", "user_time",
							 "system_time" };

struct pmus *selection_pmus(struct selection *selection)
{
	if (!selection->has_pmus)
		pmus_load(&selection->pmus,
			  selection->pmu_folder ? selection->pmu_folder : PMU_FOLDER);
	selection->has_pmus = true;
	return &selection->pmus;
}

static void release_tracefs(struct selection *selection)
{
	if (selection->tracefs_holder)
		closedir(selection->tracefs_holder);
	selection->tracefs_holder = NULL;
}

struct error *selection_find_tracefs(struct selection *selection)
{
	AUTO_FREE char *folder = NULL;

	if (selection->tracefs)
		return NULL;
	release_tracefs(selection);
	TRY(selection->leaves_no_mount ? tracefs_borrow(&folder, &selection->tracefs_holder)
				       : tracefs_find(&folder));
	selection->tracefs = arena_strdup(&selection->arena, folder);
	return NULL;
}

struct error *selection_add_filter(struct selection *selection, const char *filter)
{
	struct arena *arena = &selection->arena;

	if (!selection->events.count)
		return error_new("a filter must follow the -e that it is for");
	for (size_t i = selection->latest; i < selection->events.count; i++) {
		struct selected_event *event = &selection->events.items[i];

		if (event->attr.type != EVENT_TRACEPOINT)
			return error_new("%s takes no filter: only tracepoints do", event->name);
		event->filter = event->filter
					? arena_printf(arena, "(%s) && (%s)", event->filter, filter)
					: arena_strdup(arena, filter);
	}
	return NULL;
}

struct error *selection_set_cgroups(struct selection *selection, const char *names)
{
	char *rest = arena_strdup(&selection->arena, names);
	const char *only = strchr(names, ',') ? NULL : strsep(&rest, ",");

	vec_for_each(event, &selection->events) {
		const char *name = only ? only : strsep(&rest, ",");

		event->cgroup = name && *name ? name : NULL;
	}
	return rest ? error_new("-G %s: more cgroups than events", names) : NULL;
}

void selection_free(struct selection *selection)
{
	counters_close(selection);
	vec_free(&selection->events);
	release_tracefs(selection);
	pmus_free(&selection->pmus);
	arena_free(&selection->arena);
	*selection = (struct selection){ 0 };
}
