/* One refresh of `top`, as text. */
#pragma once

#include "views/report/report.h"
#include "views/top/monitor.h"

/* "1136 irqs/sec  kernel:67.3%  exact:  0.0% lost: 0/0 [4000Hz cpu-clock],  (all, 2 CPUs)" */
void top_describe(const struct monitor_view *view, const struct target_options *chosen,
		  const struct target *target, struct buffer *out);
/* That line, and the tables below it. */
struct error *top_print(const struct monitor_view *view, const char *description,
			const struct report_style *style, text_writer *write);
