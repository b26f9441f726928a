/* Names for events beyond those of sysfs: from tables, built in, and from libpfm4, in that order.
 */
#pragma once

#include "events/processor.h"

/* The folder of JSON tables. The key events.dir sets it. */
#define EVENTS_DIR_VARIABLE "AFAR_EVENTS_DIR"

/* Fills `processors` with their events and their tables' metrics, unless it has been filled. */
struct error *vendor_load(struct pmus *pmus, processor_list *processors);

/*
 * Makes `name` an event of each PMU for which a vendor defines it, unless `pmu` has it already, or
 * any PMU if that is NULL. A name that nobody knows is no error.
 */
struct error *vendor_define_event(struct pmus *pmus, processor_list *processors, struct pmu *pmu,
				  const char *name);
/* Likewise for the names between the slashes of "cpu/NAME,cmask=1/". */
struct error *vendor_define_terms(struct pmus *pmus, processor_list *processors, struct pmu *pmu,
				  const char *terms);
/* Whether an event that came with `processor` is one of this PMU. */
bool vendor_event_is_of(const struct vendor_event *event, const struct processor *processor,
			const struct pmu *pmu);
