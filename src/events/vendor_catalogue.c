#include "events/vendor_catalogue.h"

#include "base/built_with.h"
#include "base/text.h"
#include "events/vendor/pfm.h"
#include "events/vendor_events.h"

struct vendor_listing {
	catalogue *entries;
	struct event_list *machine;
	struct interner seen;
};

static struct pmu *first_pmu_of(struct pmus *pmus, const struct processor *processor,
				const struct vendor_event *event)
{
	vec_for_each(pmu, &pmus->all)
		if (vendor_event_is_of(event, processor, pmu))
			return pmu;
	return NULL;
}

/* A core's events are listed even without its PMU, so that a desk can look them up for a board. */
static void add_event(struct vendor_listing *listing, const struct processor *processor,
		      const struct vendor_event *event)
{
	struct event_list *machine = listing->machine;
	struct pmu *pmu = first_pmu_of(&machine->pmus, processor, event);
	const char *owner = event->pmu ?: pmu ? pmu->name : "cpu";
	AUTO_FREE char *key = xasprintf("%s/%s", !pmu || pmu->is_core ? owner : "", event->name);
	u64 midr, code;

	if (pmu)
		pmu_load_details(&machine->pmus, pmu);
	if ((pmu ? !!pmu_find_event(pmu, event->name) : !!event->pmu) ||
	    !interner_add_new(&listing->seen, key))
		return;

	/* On Arm the code is the whole config, whatever the PMU is called. */
	bool is_bare_code = !pmu && processor_midr(processor, &midr) &&
			    starts_with(event->terms, "event=") &&
			    text_to_u64(event->terms + strlen("event="), &code);

	vec_push(listing->entries,
		 (struct catalogue_entry){
			 CATEGORY_VENDOR, event->name, NULL, owner,
			 is_bare_code
				 ? arena_printf(&machine->arena, "r%" PRIx64, code)
				 : arena_printf(&machine->arena, "%s/%s/", owner, event->terms),
			 event->unit, event->scale, event->description });
}

struct error *vendor_catalogue_add(catalogue *entries, struct event_list *machine,
				   struct warnings *warnings)
{
	struct vendor_listing listing = { entries, machine };
	AUTO_FREE vendor_event_list of_library = { 0 };

	TRY(vendor_load(event_list_pmus(machine), &machine->processors));
	vec_for_each(processor, &machine->processors)
		vec_for_each(event, &processor->events)
			add_event(&listing, processor, event);
	if (BUILT_WITH(vendor_tables) && machine->processors.items[0].pmu)
		warnings_add_error(warnings,
				   error_wrap(pfm_find_events(&machine->pmus, NULL, &of_library),
					      "the events of libpfm4 are left out"));
	vec_for_each(event, &of_library)
		add_event(&listing, machine->processors.items, event);
	interner_free(&listing.seen);
	return NULL;
}
