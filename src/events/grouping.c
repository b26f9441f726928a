#include "events/grouping.h"

#include "text/pmu_name.h"

/* Fixed counter 3, and the fields of the PERF_METRICS register, as the kernel encodes them. */
#define SLOTS_CONFIG 0x400
#define METRIC_CONFIG 0x8000
#define METRIC_MASK 0xf0ff
#define LEADER_FLAGS (ATTR_PINNED | ATTR_EXCLUSIVE)

typedef VEC(struct selected_event) member_list;

static bool has_slots(const struct selected_event *event)
{
	return event->pmu && event->pmu->is_core && event->attr.type == event->pmu->type &&
	       pmu_find_event(event->pmu, "slots");
}

static bool is_slots(const struct selected_event *event)
{
	return has_slots(event) && event->attr.config == SLOTS_CONFIG;
}

static bool needs_slots(const struct selected_event *event)
{
	return has_slots(event) && (event->attr.config & METRIC_MASK) == METRIC_CONFIG;
}

static struct selected_event slots_for(struct event_list *event_list,
				       const struct selected_event *metric)
{
	struct selected_event slots = *metric;

	slots.name = metric->core ? arena_printf(&event_list->arena, "%s/slots/", metric->pmu->name)
				  : "slots";
	slots.merged_name = slots.unit = NULL;
	slots.scale = 1;
	slots.family = ++event_list->families;
	slots.attr.config = SLOTS_CONFIG;
	return slots;
}

static void put_slots_first(struct event_list *event_list, member_list *members)
{
	const struct selected_event *metric = NULL;
	size_t place = members->count;

	vec_for_each(member, members) {
		if (needs_slots(member))
			metric = member;
		else if (is_slots(member))
			place = MIN(place, (size_t)(member - members->items));
	}
	if (!metric)
		return;
	if (place == members->count)
		vec_push(members, slots_for(event_list, metric));

	struct selected_event slots = members->items[place];

	memmove(members->items + 1, members->items, place * sizeof(slots));
	members->items[0] = slots;
}

/* Empties `members`. */
static void add_group(struct event_list *event_list, member_list *members, const char *name)
{
	u32 leader = (u32)event_list->events.count;

	put_slots_first(event_list, members);
	vec_for_each(member, members) {
		bool leads = member == members->items;

		member->leader = leader;
		member->group_size = leads ? (u32)members->count : 1;
		member->group_name = leads ? name : NULL;
		/* The kernel takes these from the leader, and refuses them in a member. */
		if (!leads)
			member->attr.flags &= ~LEADER_FLAGS;
		vec_push(&event_list->events, *member);
	}
	members->count = 0;
}

/* The PMU whose group the event must be in; NULL if any will do. */
static const struct pmu *owner_of(const struct selected_event *event)
{
	return event_is_uncore(event) ? event->pmu : event->core;
}

static void split_group(struct event_list *event_list, const struct selected_event *leader)
{
	AUTO_FREE member_list members = { 0 };
	size_t kinds_of_core = 0, kinds_done = 0;

	vec_for_each(pmu, &event_list->pmus.all) {
		bool is_used = false;

		array_for_each(event, leader, leader->group_size)
			is_used |= event->core == pmu;
		kinds_of_core += is_used;
	}
	array_for_each(event, leader, leader->group_size)
		if (!kinds_of_core && !owner_of(event))
			vec_push(&members, *event);
	add_group(event_list, &members, leader->group_name);
	vec_for_each(pmu, &event_list->pmus.all) {
		bool is_used = false;

		array_for_each(event, leader, leader->group_size) {
			bool follows =
				pmu->is_core && !owner_of(event) && !(event->tool && kinds_done);

			is_used |= owner_of(event) == pmu;
			if (owner_of(event) != pmu && !follows)
				continue;
			vec_push(&members, *event);
			if (follows && !event->tool) {
				vec_last(&members).core = pmu;
				vec_last(&members).merged_name =
					kinds_of_core > 1 ? event->name : NULL;
			}
		}
		kinds_done += is_used && pmu->is_core;
		members.count *= is_used;
		add_group(event_list, &members, leader->group_name);
	}
}

static bool is_loose_top_down(const struct selected_event *event, const member_list *typed,
			      size_t first)
{
	return typed->items[event->leader - first].group_size == 1 &&
	       (needs_slots(event) || is_slots(event));
}

void event_list_regroup(struct event_list *event_list, size_t first)
{
	AUTO_FREE member_list typed = { 0 }, top_down = { 0 };
	bool has_gathered = false;

	for (size_t i = first; i < event_list->events.count; i++)
		vec_push(&typed, event_list->events.items[i]);
	event_list->events.count = first;
	for (size_t i = 0; i < typed.count; i += typed.items[i].group_size) {
		if (!is_loose_top_down(&typed.items[i], &typed, first)) {
			split_group(event_list, &typed.items[i]);
		} else if (!has_gathered) {
			has_gathered = true;
			vec_for_each(event, &typed)
				if (is_loose_top_down(event, &typed, first))
					vec_push(&top_down, *event);
			add_group(event_list, &top_down, NULL);
		}
	}
}

void event_list_remove(struct event_list *event_list, size_t index)
{
	struct selected_event *events = event_list->events.items, *gone = &events[index];

	if (gone->leader != index) {
		events[gone->leader].group_size--;
	} else if (gone->group_size > 1) {
		gone[1].group_size = gone->group_size - 1;
		gone[1].group_name = gone->group_name;
		gone[1].attr.flags |= gone->attr.flags & LEADER_FLAGS;
	}
	memmove(gone, gone + 1, (--event_list->events.count - index) * sizeof(*gone));
	vec_for_each(event, &event_list->events)
		event->leader -= event->leader > index;
	event_list->latest -= event_list->latest > index;
}

struct error *event_list_keep_core(struct event_list *event_list, const char *name)
{
	CLEANUP(buffer_free) struct buffer kinds = { 0 };
	const struct pmu *chosen = NULL;

	vec_for_each(pmu, &event_list_pmus(event_list)->all) {
		if (!pmu->is_core || pmu->has_no_cpus)
			continue;
		buffer_printf(&kinds, "%s%s", kinds.size ? ", " : "", pmu->name);
		if (pmu_name_is(pmu->name, name))
			chosen = pmu;
	}
	if (!chosen)
		return error_new("this machine has no cores of the kind '%s'%s%s", name,
				 kinds.size ? "; it has " : "", buffer_text(&kinds));
	for (size_t i = event_list->events.count; i--;) {
		struct selected_event *event = &event_list->events.items[i];

		if (!event->core || !event->merged_name)
			continue;
		event->merged_name = NULL;
		if (event->core != chosen)
			event_list_remove(event_list, i);
	}
	return NULL;
}
