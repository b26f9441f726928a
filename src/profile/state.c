#include "profile/state.h"

const struct trace_format *profile_trace_format(const struct profile *profile,
						const struct event *event)
{
	if (!profile->tracing || event->attr.type != EVENT_TRACEPOINT)
		return NULL;
	return tracing_data_format(profile->tracing, event->attr.config);
}

void profile_restart_tasks(struct profile *profile)
{
	tasks_free(profile->tasks);
	profile->tasks = tasks_new(&profile->dsos);
	vec_for_each(entry, &profile->recording->build_ids)
		tasks_add_build_id(profile->tasks, entry);
}
