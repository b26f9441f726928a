/* `afar kwork`: interrupts, softirqs and work items as text, in perf's layouts. */
#pragma once

#include "profile/profile.h"
#include "text/text_writer.h"

struct kwork_options {
	unsigned kinds;   /* a bit for each enum span_kind */
	const char *name; /* only work of this name; or NULL */
	const char *sort; /* keys with commas, or NULL */
	bool summary, call_graph;
	unsigned max_stack;
};

struct error *kwork_print_runtimes(struct profile *profile, const struct kwork_options *options,
				   text_writer *write);
struct error *kwork_print_delays(struct profile *profile, const struct kwork_options *options,
				 text_writer *write);
struct error *kwork_print_timehist(struct profile *profile, const struct kwork_options *options,
				   text_writer *write);
