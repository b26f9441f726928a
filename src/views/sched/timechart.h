/* `afar timechart`: a timeline as SVG. */
#pragma once

#include "views/sched/timechart_rows.h"

#define TIMECHART_MARGIN 20
/* A chart that would be larger is drawn more coarsely, and then with fewer tasks. */
#define LARGEST_TIMECHART 4900000

struct timechart_options {
	unsigned width;        /* of the page, in pixels */
	string_list processes; /* names and ids; empty for all */
	bool power_only, tasks_only;
};

static inline u32 timechart_plot_width(const struct timechart_options *options)
{
	return options->width - TIMECHART_LABEL_WIDTH - TIMECHART_MARGIN;
}

struct error *timechart_draw(const struct timeline *timeline,
			     const struct timechart_options *options, struct buffer *out);
