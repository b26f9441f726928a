/* A row's call graph as text. */
#pragma once

#include "analysis/call_tree.h"
#include "output/report.h"

/* One thread's. Zeroed but for `style` when fresh. */
struct graph_printer {
	const struct report_style *style;
	const struct table *table;
	const struct graph_options *options;
	struct buffer *out;

	struct call_tree tree;
	struct buffer margin;
	VEC(struct open_branch) open;
	VEC(u32) path;
	VEC(struct ending) endings;
	VEC(struct bytes) labels; /* by site, each made when first needed */
	struct arena arena;
};

void print_graph(struct graph_printer *printer, const struct table *table, const struct row *row,
		 struct buffer *out);
void graph_printer_free(struct graph_printer *printer);

/* What a call graph calls a site. */
void print_call_label(const struct site *site, enum graph_key key, struct buffer *out);
