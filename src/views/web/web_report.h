/* One web page that holds a whole profile. */
#pragma once

#include "base/atomic_file.h"
#include "stacks/flame_graph.h"
#include "views/annotate/annotation.h"

struct web_report_options {
	const char *title;
	enum weighting weighting; /* shown first */
	struct annotation_options annotation;
};

/* Reads the recording into `set`, as `wanted` and with what the page needs besides. */
struct error *web_report_write(struct profile *profile, struct stack_set_options wanted,
			       const struct web_report_options *options, struct stack_set *set,
			       struct atomic_file *output);

/* The page's flame graph and table alone. With a baseline, both show the difference. */
void web_report_write_graph(const struct flame_graph *graph, const char *title,
			    struct atomic_file *output);
