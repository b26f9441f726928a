/* Adding the events of metrics to an event list, in as few groups as they allow. */
#pragma once

#include "events/metrics/metric_set.h"

/* Fills in the families of each input. */
struct error *metric_set_add_events(struct metric_set *set, struct event_list *event_list,
				    const struct metric_request *request);
