/* Counts of events that see only one kind of core, and of those that are shown as one. */
#pragma once

#include "events/count.h"
#include "events/event_list.h"

/* For opened events: decides which are added up, and gives each sum the name that was typed. */
void events_plan_merging(struct event_list *event_list, bool keeps_apart);
/* Whether only a clock on each CPU can tell for how long an event could have counted a task. */
bool events_need_core_clocks(const struct event_list *event_list);
/*
 * A task's event stays enabled while the task is on another kind of core. This takes that time out
 * of one place's counts, which lie `stride` apart, so that only multiplexing is scaled for.
 * `time_on_cpu` is by CPU, and is needed only as events_need_core_clocks() says.
 */
void counts_discount_other_cores(const struct event_list *event_list, struct count *counts,
				 size_t stride, const u64 *time_on_cpu, size_t cpu_count);
void counts_merge(const struct event_list *event_list, struct count *counts, size_t stride);
