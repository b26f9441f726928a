#include "events/catalogue.h"

#include "events/counters.h"
#include "events/event_names.h"

bool event_is_available(u32 type, u64 config)
{
	return attr_can_be_opened(&(struct event_attr){
		       .type = type,
		       .size = ATTR_SMALLEST_SIZE,
		       .config = config,
		       .flags = ATTR_EXCLUDE_KERNEL | ATTR_EXCLUDE_HV,
	       }) ||
	       attr_can_be_opened(&(struct event_attr){
		       .type = type, .size = ATTR_SMALLEST_SIZE, .config = config });
}

static const char *encoding_of(struct event_list *machine, u32 type, u64 config)
{
	if (type == EVENT_SOFTWARE)
		return arena_printf(&machine->arena, "software/config=%#" PRIx64 "/", config);
	return arena_printf(&machine->arena, "type %u, config %#" PRIx64, type, config);
}

static void add_named(catalogue *entries, struct event_list *machine, enum event_category category)
{
	enum event_type type = category == CATEGORY_HARDWARE ? EVENT_HARDWARE : EVENT_SOFTWARE;

	for (const struct named_event *event = named_events; event->name; event++) {
		/* Software events are there even if this user may open none. */
		if (event->type != type ||
		    (type == EVENT_HARDWARE && !event_is_available(type, event->config)))
			continue;
		vec_push(entries,
			 (struct catalogue_entry){ category, event->name, event->alias,
						   type == EVENT_SOFTWARE ? "software" : NULL,
						   encoding_of(machine, type, event->config) });
	}
}

static void add_caches(catalogue *entries, struct event_list *machine)
{
	for (unsigned i = 0; i < CACHE_EVENT_COUNT; i++) {
		u64 config;
		AUTO_FREE char *name = cache_event_at(i, &config);

		if (name && event_is_available(EVENT_CACHE, config))
			vec_push(entries,
				 (struct catalogue_entry){
					 CATEGORY_CACHE, arena_strdup(&machine->arena, name),
					 .encoding = encoding_of(machine, EVENT_CACHE, config) });
	}
}

static void add_pmu_events(catalogue *entries, struct event_list *machine, struct pmu *pmu)
{
	struct arena *arena = &machine->arena;

	pmu_load_details(&machine->pmus, pmu);
	vec_for_each(event, &pmu->events) {
		const char *full_name = arena_printf(arena, "%s/%s/", pmu->name, event->name);

		vec_push(entries, (struct catalogue_entry){
					  CATEGORY_PMU, pmu->is_core ? event->name : full_name,
					  pmu->is_core ? full_name : NULL, pmu->name,
					  arena_printf(arena, "%s/%s/", pmu->name, event->terms),
					  event->unit, event->scale });
	}
}

static void add_raw_forms(catalogue *entries, struct event_list *machine)
{
	vec_push(entries, (struct catalogue_entry){ CATEGORY_RAW, "rNNN" });
	vec_for_each(pmu, &event_list_pmus(machine)->all) {
		CLEANUP(buffer_free) struct buffer terms = { 0 };

		pmu_load_details(&machine->pmus, pmu);
		vec_for_each(format, &pmu->formats)
			buffer_printf(&terms, "%s%s=N", terms.size ? "," : "", format->name);
		if (terms.size)
			vec_push(entries, (struct catalogue_entry){
						  CATEGORY_RAW,
						  arena_printf(&machine->arena, "%s/%s/modifier",
							       pmu->name, buffer_text(&terms)),
						  .pmu = pmu->name });
	}
}

static struct error *add_tracepoints(catalogue *entries, struct event_list *machine)
{
	AUTO_FREE tracepoint_list all = { 0 };

	TRY(event_list_find_tracefs(machine));
	tracefs_match(machine->tracefs, "*", "*", &machine->arena, &all);
	vec_for_each(each, &all)
		vec_push(entries, (struct catalogue_entry){ CATEGORY_TRACEPOINT,
							    arena_printf(&machine->arena, "%s:%s",
									 each->system, each->name),
							    .pmu = "tracepoint" });
	return NULL;
}

const char *catalogue_raw_form(const struct catalogue_entry *entry, struct event_list *machine)
{
	bool is_tracepoint = entry->category == CATEGORY_TRACEPOINT;

	if ((!is_tracepoint && entry->category != CATEGORY_PMU &&
	     entry->category != CATEGORY_VENDOR) ||
	    !succeeded(event_list_add(machine, is_tracepoint ? entry->name : entry->encoding)))
		return NULL;

	const struct selected_event *event = &vec_last(&machine->events);
	const struct event_attr *attr = &event->attr;

	machine->events.count = 0;
	if (is_tracepoint)
		return arena_printf(&machine->arena, "tracepoint/config=%#" PRIx64 "/",
				    attr->config);
	/* Among mixed cores, it would be counted on every kind. */
	if (!event->pmu || !event->pmu->is_core || event->core || attr->config1 || attr->config2 ||
	    attr->config3)
		return NULL;
	return arena_printf(&machine->arena, "r%" PRIx64, attr->config);
}

static int compare_entries(const void *left, const void *right)
{
	const struct catalogue_entry *a = left, *b = right;

	return strcmp(a->pmu ?: "", b->pmu ?: "") ?: strcmp(a->name, b->name);
}

struct error *catalogue_add(catalogue *entries, struct event_list *machine,
			    enum event_category category)
{
	size_t first = entries->count;

	switch (category) {
	case CATEGORY_HARDWARE:
	case CATEGORY_SOFTWARE:
		add_named(entries, machine, category);
		break;
	case CATEGORY_TOOL:
		for (enum tool_event tool = TOOL_DURATION; tool < TOOL_EVENT_LIMIT; tool++)
			vec_push(entries, (struct catalogue_entry){
						  category, tool_event_names[tool], .pmu = "tool",
						  .unit = "ns", .scale = 1 });
		break;
	case CATEGORY_CACHE:
		add_caches(entries, machine);
		break;
	case CATEGORY_PMU:
		vec_for_each(pmu, &event_list_pmus(machine)->all)
			if (!pmu->has_no_cpus)
				add_pmu_events(entries, machine, pmu);
		break;
	case CATEGORY_VENDOR:
		break;
	case CATEGORY_RAW:
		add_raw_forms(entries, machine);
		break;
	case CATEGORY_BREAKPOINT:
		vec_push(entries, (struct catalogue_entry){ category, "mem:<addr>[/len][:access]",
							    .pmu = "breakpoint" });
		break;
	default:
		TRY(add_tracepoints(entries, machine));
	}
	if (entries->count > first)
		qsort(entries->items + first, entries->count - first, sizeof(*entries->items),
		      compare_entries);
	return NULL;
}
