/* cpu-clock in place of cycles, where no counter can sample them. */
#pragma once

#include "base/warnings.h"
#include "events/event_list.h"

/* For events that are set up for sampling, and not yet open. May remove some. */
void events_fall_back_to_clock(struct event_list *event_list, struct warnings *warnings);
