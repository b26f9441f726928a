/* What looks at each record, in order of time, before the record processor does. */
#pragma once

#include "perfdata/record.h"
#include "tasks/tasks.h"

struct record_watcher {
	/* May change the record in place. False keeps it out of the recording. */
	bool (*see)(struct record_watcher *watcher, struct record *record,
		    const struct event *event, struct tasks *tasks);
	/* These events are open for the watcher alone, and no recording describes them. */
	size_t first_hidden, hidden_count;
};

/* Takes NULL. */
static inline bool watcher_hides(const struct record_watcher *watcher, size_t event)
{
	return watcher && event - watcher->first_hidden < watcher->hidden_count;
}
