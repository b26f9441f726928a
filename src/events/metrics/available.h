/* The metrics that this machine has: those of its tables, and the built-in ones that they lack. */
#pragma once

#include "events/event_list.h"

struct available_metric {
	const struct metric *metric;
	const struct processor *processor; /* NULL if it is for all cores together */
};

typedef VEC(struct available_metric) available_metrics;

/* They live as long as `machine`. `has_whole_cores` tells that no thread of a core is left out. */
struct error *metrics_find_available(struct event_list *machine, bool has_whole_cores,
				     available_metrics *metrics);
/* Without regard to case. */
bool metric_is_in_group(const struct metric *metric, const char *group);
/* Its level in the top-down tree, from 1; 0 if it is not in the tree. */
unsigned metric_topdown_level(const struct metric *metric);
