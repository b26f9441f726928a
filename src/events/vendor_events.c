#include "events/vendor_events.h"

#include <strings.h>

#include "base/built_with.h"
#include "base/text.h"
#include "events/builtin_events.h"
#include "events/event_names.h"
#include "events/vendor/pfm.h"
#include "events/vendor/tables.h"

struct error *vendor_load(struct pmus *pmus, processor_list *processors)
{
	const char *folder = getenv(EVENTS_DIR_VARIABLE);
	struct error *error = NULL;

	if (processors->count)
		return NULL;
	processors_find(pmus, processors);
	vec_for_each(processor, processors) {
		if (BUILT_WITH(vendor_tables) && is_known(folder) && !error)
			error = tables_load(folder, processor, &pmus->arena);
		builtin_events_add(processor, &pmus->arena);
	}
	if (error)
		processors_free(processors);
	return error_wrap(error, "events.dir");
}

bool vendor_event_is_of(const struct vendor_event *event, const struct processor *processor,
			const struct pmu *pmu)
{
	return event->pmu ? pmu_name_matches(event->pmu, pmu->name) : pmu == processor->pmu;
}

static bool is_defined(struct pmus *pmus, const struct pmu *only, const char *name)
{
	vec_for_each(pmu, &pmus->all) {
		if (only && pmu != only)
			continue;
		pmu_load_details(pmus, pmu);
		if (pmu_find_event(pmu, name))
			return true;
	}
	return false;
}

static void define(struct pmus *pmus, const struct processor *processor,
		   const struct vendor_event *event)
{
	vec_for_each(pmu, &pmus->all)
		if (vendor_event_is_of(event, processor, pmu) &&
		    !is_defined(pmus, pmu, event->name))
			vec_push(&pmu->events, (struct pmu_event){ .name = event->name,
								   .terms = event->terms,
								   .unit = event->unit,
								   .scale = event->scale });
}

struct error *vendor_define_event(struct pmus *pmus, processor_list *processors, struct pmu *pmu,
				  const char *name)
{
	AUTO_FREE vendor_event_list found = { 0 };

	if (is_defined(pmus, pmu, name))
		return NULL;
	TRY(vendor_load(pmus, processors));
	vec_for_each(processor, processors)
		vec_for_each(event, &processor->events)
			if (!strcasecmp(event->name, name))
				define(pmus, processor, event);
	/* Without the library the name stays unknown, and `list` tells why. */
	if (BUILT_WITH(vendor_tables) && processors->items[0].pmu && !is_defined(pmus, pmu, name))
		error_free(pfm_find_events(pmus, name, &found));
	vec_for_each(event, &found)
		define(pmus, NULL, event);
	return NULL;
}

struct error *vendor_define_terms(struct pmus *pmus, processor_list *processors, struct pmu *pmu,
				  const char *terms)
{
	AUTO_FREE char *copy = xstrdup(terms);

	pmu_load_details(pmus, pmu);
	for (char *rest = copy, *term; (term = strsep(&rest, ","));)
		if (*term && !strpbrk(term, "='") && !ends_with(term, "inherit") &&
		    !pmu_find_format(pmu, term) && !event_by_name(term, &(struct event_attr){ 0 }))
			TRY(vendor_define_event(pmus, processors, pmu, term));
	return NULL;
}
