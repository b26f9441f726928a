/* A row's call graph as text. */
#pragma once

#include "views/report/call_tree.h"
#include "views/report/report_cell.h"

/* One thread's. Zeroed but for the first three members when fresh. */
struct graph_printer {
	const struct report_style *style;
	/* Empties `out`, since one row's graph can take gigabytes. More text always follows. */
	void (*flush)(void *context);
	void *context;

	const struct table *table;
	const struct graph_options *options;
	struct buffer *out;

	struct call_tree tree;
	struct buffer margin;
	VEC(struct open_branch) open;
	VEC(u32) path;
	VEC(struct ending) endings;
	VEC(struct bytes) labels; /* by frame key, each made when first needed */
	struct arena arena;
};

void print_graph(struct graph_printer *printer, const struct table *table, const struct row *row,
		 struct buffer *out);
void graph_printer_free(struct graph_printer *printer);

/* What a call graph calls a frame key. */
void print_call_label(const struct frame_key *frame, enum graph_key key, struct buffer *out);
