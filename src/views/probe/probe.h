/* What `afar probe` prints. */
#pragma once

#include "probe/filter.h"
#include "probe/points/lines.h"

void print_line_listings(const listing_list *listings, struct buffer *out);

struct variable_view {
	const struct name_filter *filter;
	bool shows_globals, shows_ranges;
};

void print_variables(struct probe_target *target, const struct probe_point *point,
		     const site_list *sites, const struct variable_view *view, struct buffer *out);
void print_functions(struct probe_target *target, const struct name_filter *filter,
		     struct buffer *out);
struct error *print_markers(struct probe_target *target, const struct name_filter *filter,
			    struct buffer *out);

/* One line for each, with its name and its `where`. */
void print_events(const definition_list *definitions, struct buffer *out);
/* Those lines, and how to record the events. */
void print_added_events(const definition_list *definitions, bool is_dry_run, struct buffer *out);
/* As the kernel's boot configuration has them. */
struct error *print_boot_configuration(const definition_list *definitions, struct buffer *out);
