/* The text of `annotate --stdio`. */
#pragma once

#include "text/text_writer.h"
#include "views/annotate/annotation_lines.h"

/* Consecutive events that are shown side by side, and the functions to show for them. */
struct annotation_section {
	u32 first_event, event_count;
	hot_function_list functions;
};

/* One function, with its heading. */
void print_annotation(const struct annotation_view *view, const struct recording *recording,
		      struct buffer *out);

struct annotation_printer {
	struct annotator *annotator;
	const struct hot_functions *functions;
	const struct annotation_style *style;
	text_writer *write;
	struct warnings *failures; /* gets the reason for each function that is left out */
	size_t printed;
};

/* Annotates on all cores, and writes in order. */
struct error *print_annotation_section(struct annotation_printer *printer,
				       const struct annotation_section *section);
