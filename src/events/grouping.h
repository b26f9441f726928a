/* Rearranging an event list into groups that the kernel takes. */
#pragma once

#include "events/event_list.h"

/*
 * For the events from `first` on: a group is split by PMU, with its software events on each kind
 * of core, and Intel's top-down events get the leader that they need.
 */
void event_list_regroup(struct event_list *event_list, size_t first);
/* The event must not be open. Its group's next member, if any, takes over as the leader. */
void event_list_remove(struct event_list *event_list, size_t index);
/* --cputype: of the events that stand for several kinds of core, keeps those of one. */
struct error *event_list_keep_core(struct event_list *event_list, const char *name);
