/* --for-each-cgroup: a copy of all events for each of several cgroups. */
#pragma once

#include "events/event_list.h"

/* `list` has names and regular expressions, with commas. The events must not be open. */
struct error *event_list_copy_for_cgroups(struct event_list *event_list, const char *list);
