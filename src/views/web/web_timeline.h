/* The data of the web report's timeline. */
#pragma once

#include "perfdata/trigger_marks.h"
#include "stacks/stack_set.h"
#include "text/json.h"

/*
 * Adds the member "timeline" if the recording has more to show than samples. That takes more
 * passes, which end the filters' tally. `first_step` is the time at which the overview starts.
 */
struct error *web_timeline_add(struct json_writer *json, const struct stack_set *set,
			       u64 first_step);

/* A stack's index in the page's `paths`. */
static inline u32 web_path_of(const struct stack_set *set, const struct weighted_stack *stack)
{
	const struct call_path *path = &set->tree.paths.items[stack->path];

	return path_tree_node(&set->tree, &path, path->length - 1);
}

/* A TriggerData, whose times count from `start`. */
void web_trigger_add(struct json_writer *json, const struct trigger_mark *mark, u64 start);
