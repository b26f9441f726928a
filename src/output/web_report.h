/* One web page that holds a whole profile. The full build only. */
#pragma once

#include "analysis/annotation.h"
#include "analysis/flame_graph.h"
#include "base/draft.h"

struct web_report_options {
	const char *title;
	enum weighting weighting; /* shown first */
	struct annotation_options annotation;
};

/* Reads the recording into `set`, as `wanted` and with what the page needs besides. */
struct error *web_report_write(struct profile *profile, struct stack_set_options wanted,
			       const struct web_report_options *options, struct stack_set *set,
			       struct draft *draft);

/* The page's flame graph and table alone. With a baseline, both show the difference. */
void web_report_write_graph(const struct flame_graph *graph, const char *title,
			    struct draft *draft);
