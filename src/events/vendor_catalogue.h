/* The vendors' events, as `list` shows them. */
#pragma once

#include "base/warnings.h"
#include "events/catalogue.h"

/* Appends those that sysfs lacks. A missing libpfm4 is only a warning. */
struct error *vendor_catalogue_add(catalogue *entries, struct event_list *machine,
				   struct warnings *warnings);
