#include "profile/state.h"

#include "base/text.h"

const struct trace_format *profile_trace_format(const struct profile *profile,
						const struct event *event)
{
	if (!profile->tracing || event->attr.type != EVENT_TRACEPOINT)
		return NULL;
	return tracing_data_format(profile->tracing, event->attr.config);
}

/* A file that has an id is no zip file, and is not opened before a sample needs it. */
static void look_into_zip(void *context, struct mmap_fields *mmap)
{
	struct profile *profile = context;

	if (mmap->file_offset && mmap->path[0] == '/' && !starts_with(mmap->path, "//") &&
	    !mmap->build_id.size && !mmap->code_id.basis &&
	    !dsos_build_id(&profile->dsos, &(struct dso){ .path = mmap->path }).size)
		finder_look_into_zip(profile->finder, &mmap->path, &mmap->file_offset);
}

struct tasks *profile_new_tasks(struct profile *profile, struct dsos *dsos)
{
	struct tasks *tasks = tasks_new(dsos);

	tasks_edit_mappings(tasks, look_into_zip, profile);
	return tasks;
}

void profile_restart_tasks(struct profile *profile)
{
	tasks_free(profile->tasks);
	profile->tasks = profile_new_tasks(profile, &profile->dsos);
	vec_for_each(entry, &profile->recording->build_ids)
		tasks_add_build_id(profile->tasks, entry);
}
