#include "events/merging.h"

void events_plan_merging(struct event_list *event_list, bool keeps_apart)
{
	vec_for_each(event, &event_list->events) {
		bool some_count = false, some_cannot = false;

		if (!event->merged_name || event->merge_role != NOT_MERGED || keeps_apart)
			continue;
		vec_for_each(other, &event_list->events) {
			some_count |= other->family == event->family && other->counters.count;
			some_cannot |= other->family == event->family && other->is_unsupported;
		}
		/* A part must not pass for the whole. */
		if (some_count && some_cannot)
			continue;
		vec_for_each(other, &event_list->events) {
			if (other->family != event->family)
				continue;
			/* One without a CPU online has not learnt of a limit to user space. */
			if (other == event || other->counters.count)
				event->name = other->merged_name;
			other->merge_role = other == event ? MERGED_TOTAL : MERGED_AWAY;
			event->is_unsupported |= other->is_unsupported;
		}
	}
}

/* Whether some event of its family is counting wherever a task runs. */
static bool covers_all_cores(const struct event_list *event_list,
			     const struct selected_event *event)
{
	size_t kinds = 0, covered = 0;

	vec_for_each(pmu, &event_list->pmus.all)
		kinds += pmu->is_core && !pmu->has_no_cpus;
	vec_for_each(other, &event_list->events)
		covered += other->family == event->family && other->counters.count;
	return covered == kinds;
}

bool events_need_core_clocks(const struct event_list *event_list)
{
	vec_for_each(event, &event_list->events)
		if (event->core && event->counters.count && !covers_all_cores(event_list, event))
			return true;
	return false;
}

/* The time in which no event of the family ran is shared out as the time in which one did. */
static u64 share_of_time(const struct event_list *event_list, const struct count *counts,
			 size_t stride, size_t index)
{
	const struct selected_event *events = event_list->events.items;
	const struct count *own = &counts[index * stride];
	u64 running = 0, size = 0;

	for (size_t i = 0; i < event_list->events.count; i++) {
		running +=
			events[i].family == events[index].family ? counts[i * stride].running : 0;
		size += events[i].family == events[index].family;
	}
	return running ? count_estimate(own->running, own->enabled, running) : own->enabled / size;
}

static u64 time_on_cores(const struct pmu *core, const u64 *time_on_cpu, size_t cpu_count)
{
	u64 time = 0;

	vec_for_each(cpu, &core->cpus)
		time += (size_t)*cpu < cpu_count ? time_on_cpu[*cpu] : 0;
	return time;
}

void counts_discount_other_cores(const struct event_list *event_list, struct count *counts,
				 size_t stride, const u64 *time_on_cpu, size_t cpu_count)
{
	for (size_t i = 0; i < event_list->events.count; i++) {
		const struct selected_event *event = &event_list->events.items[i];
		struct count *count = &counts[i * stride];

		if (!event->core || !count->counters)
			continue;

		u64 present = covers_all_cores(event_list, event)
				      ? share_of_time(event_list, counts, stride, i)
				      : time_on_cores(event->core, time_on_cpu, cpu_count);

		count->enabled = MAX(count->running, MIN(count->enabled, present));
		count->estimate = count_estimate(count->value, count->enabled, count->running);
	}
}

void counts_merge(const struct event_list *event_list, struct count *counts, size_t stride)
{
	const struct selected_event *events = event_list->events.items;

	for (size_t i = 0; i < event_list->events.count; i++) {
		struct count *total = &counts[i * stride];

		for (size_t j = i + 1;
		     events[i].merge_role == MERGED_TOTAL && j < event_list->events.count; j++) {
			struct count *part = &counts[j * stride];

			if (events[j].family != events[i].family)
				continue;
			total->value += part->value;
			total->estimate += part->estimate;
			total->enabled += part->enabled;
			total->running += part->running;
			total->counters = events[j].core ? total->counters + part->counters
							 : MAX(total->counters, part->counters);
			*part = (struct count){ 0 };
		}
	}
}
