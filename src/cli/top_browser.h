/* top in the browser. From top_browser.full.c, or browsing.target.c. */
#pragma once

#include "capture/monitor.h"
#include "cli/annotation_options.h"
#include "output/report.h"

struct top_browsing {
	struct selection *selection;
	const struct target *target;
	struct monitor_options *monitor;
	const struct report_style *style;
	const struct annotation_settings *annotation;
	double delay; /* in seconds */
	bool forgets;
};

/* Samples until the user quits. */
struct error *top_in_browser(struct top_browsing *settings);
