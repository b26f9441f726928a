#include "events/metrics/metric_events.h"

#include <strings.h>

#include "base/buffer.h"
#include "base/text.h"
#include "events/metrics/constants.h"
#include "sys/perf_event.h"

typedef VEC(struct metric_input *) input_list;

/* An input that has got events of its own, and the group in which they are counted. */
struct placed_input {
	const struct metric_input *input;
	u32 group;
};

struct metric_placer {
	struct event_list *event_list;
	bool shares;
	VEC(struct placed_input) placed;
	u32 groups;
};

static bool may_group(enum metric_grouping grouping)
{
	if (grouping == GROUP_WITHOUT_WATCHDOG)
		return !kernel_setting("nmi_watchdog", 0);
	return grouping == GROUP_WITHOUT_SMT ? !smt_is_on() : grouping == GROUP_ALWAYS;
}

/* Intel's top-down events are read from one register, and cannot be counted apart. */
static bool is_topdown(const struct metric_input *input)
{
	const char *slash = strchr(input->text, '/'), *name = slash ? slash + 1 : input->text;

	return input->is_on_core && (starts_with(name, "topdown-") || starts_with(name, "slots"));
}

static const struct metric_input *find_in_group(const struct metric_placer *placer, u32 group,
						const char *text)
{
	vec_for_each(placed, &placer->placed)
		if (placed->group == group && !strcasecmp(placed->input->text, text))
			return placed->input;
	return NULL;
}

static bool share_group(const struct metric_placer *placer, u32 group, struct metric_input **inputs,
			size_t count)
{
	for (size_t i = 0; i < count; i++) {
		const struct metric_input *twin = find_in_group(placer, group, inputs[i]->text);

		if (!twin)
			return false;
		*inputs[i] = *twin;
	}
	return true;
}

/* Families are numbered in the order of the text, however the events are then rearranged. */
static u32 family_after(const struct event_list *event_list, u32 family)
{
	u32 next = UINT32_MAX;

	for (size_t i = event_list->latest; i < event_list->events.count; i++)
		if (event_list->events.items[i].family > family)
			next = MIN(next, event_list->events.items[i].family);
	return next;
}

static struct error *place(struct metric_placer *placer, struct metric_input **inputs, size_t count)
{
	CLEANUP(buffer_free) struct buffer text = { 0 };
	struct event_list *event_list = placer->event_list;
	u32 family = event_list->families;

	for (u32 group = 0; placer->shares && group < placer->groups; group++)
		if (share_group(placer, group, inputs, count))
			return NULL;
	for (size_t i = 0; i < count; i++)
		buffer_printf(&text, "%s%s", i ? "," : count > 1 ? "{" : "", inputs[i]->text);
	/* A weak group falls apart if the PMU has too few counters for it. */
	buffer_string(&text, count > 1 ? "}:W" : "");
	TRY(event_list_add(event_list, buffer_text(&text)));
	for (size_t i = 0; i < count; i++) {
		family = family_after(event_list, family);
		inputs[i]->first_family = family;
		/* A pattern for tracepoints makes a family of each. */
		inputs[i]->last_family = inputs[i]->is_on_core ? family : event_list->families;
		vec_push(&placer->placed, (struct placed_input){ inputs[i], placer->groups });
	}
	placer->groups++;
	return NULL;
}

static struct error *place_metric(struct metric_placer *placer, struct chosen_metric *chosen,
				  bool groups)
{
	AUTO_FREE input_list grouped = { 0 }, alone = { 0 };

	/* These come first, so that they stay together when a weak group falls apart. */
	vec_for_each(input, &chosen->inputs)
		if (is_topdown(input))
			vec_push(&grouped, input);
	vec_for_each(input, &chosen->inputs) {
		if (is_topdown(input))
			continue;
		if (input->is_on_core && groups)
			vec_push(&grouped, input);
		else
			vec_push(&alone, input);
	}
	if (grouped.count)
		TRY(place(placer, grouped.items, grouped.count));
	vec_for_each(input, &alone)
		TRY(place(placer, input, 1));
	return NULL;
}

struct error *metric_set_add_events(struct metric_set *set, struct event_list *event_list,
				    const struct metric_request *request)
{
	struct metric_placer placer = { event_list, !request->no_merge };
	struct error *error = NULL;
	size_t most = 0;

	set->first_family = event_list->families + 1;
	vec_for_each(chosen, &set->chosen)
		most = MAX(most, chosen->inputs.count);
	/* The largest come first, since their groups may hold all that a smaller one needs. */
	for (size_t size = most; size; size--)
		vec_for_each(chosen, &set->chosen)
			if (chosen->inputs.count == size && !error)
				error = place_metric(
					&placer, chosen,
					!request->no_group &&
						may_group(chosen->source.metric->grouping));
	vec_free(&placer.placed);
	return error;
}
