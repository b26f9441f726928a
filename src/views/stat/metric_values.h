/* The values of metrics in a table of counts. */
#pragma once

#include "events/metrics/metric_set.h"
#include "views/stat/count_figures.h"

/* Its value is NaN if one of the events was not counted in this place. */
struct figure metric_figure(const struct chosen_metric *chosen, const struct count_table *table,
			    size_t place);
/* Whether the metric is printed on the line of this event. */
bool metric_is_beside(const struct chosen_metric *chosen, const struct count_table *table,
		      size_t event, size_t place);
