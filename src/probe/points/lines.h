/* The source lines that can be probed. */
#pragma once

#include "probe/points/instances.h"

/* For a POINT_LINE or a POINT_PATTERN. */
struct error *find_line_sites(struct probe_target *target, const struct probe_point *point,
			      site_list *sites);

/* What -L shows of one function or file. */
struct line_listing {
	const char *function; /* NULL for a file */
	const struct source_file *source;
	u32 origin; /* the line that has the number 0 */
	u32 first, last;
	VEC(bool) has_site; /* by line; ends early */
};

typedef VEC(struct line_listing) listing_list;

struct error *probe_list_lines(struct probe_target *target, const struct line_request *request,
			       listing_list *listings);
void listing_list_free(listing_list *listings);
