/* top in the browser. */
#pragma once

#include "cli/annotation_options.h"
#include "views/report/report.h"
#include "views/top/monitor.h"

struct top_browsing {
	struct event_list *event_list;
	const struct target *target;
	struct monitor_options *monitor;
	const struct report_style *style;
	const struct annotation_settings *annotation;
	double delay; /* in seconds */
	bool forgets;
};

/* Samples until the user quits. */
struct error *top_in_browser(struct top_browsing *settings);
