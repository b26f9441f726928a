/* An annotation as lines of text, for `annotate --stdio` and for the browser. */
#pragma once

#include "views/annotate/annotation.h"

enum line_figure {
	FIGURE_PERCENT,
	FIGURE_PERIOD,
	FIGURE_SAMPLES,
};

struct annotation_style {
	enum line_figure figure;
	bool of_all_samples; /* shares are of the whole recording, and not of the function */
	bool by_samples;     /* shares count samples, and not their periods */
	bool source;
	bool places; /* each sampled instruction is followed by its file and line */
	bool full_paths, raw_bytes;
	bool offsets; /* from the function's start, with arrows at branches; else addresses */
	bool colour;
};

enum line_kind {
	LINE_ORIGIN, /* the function and file of the next source, and where it was inlined */
	LINE_SOURCE,
	LINE_INSTRUCTION,
};

struct annotation_line {
	enum line_kind kind;
	u32 instruction; /* the index of this one, or of the next */
	u32 number;      /* of a line of source */
};

/* Fill in all but the last two members, then call annotation_view_update(). */
struct annotation_view {
	const struct annotation *annotation;
	const struct annotation_style *style;
	u32 first_event, event_count;
	const struct weight *totals; /* of the recording, by event */

	VEC(struct annotation_line) lines;
	unsigned address_width, bytes_width;
};

/* Again after a change of style. */
void annotation_view_update(struct annotation_view *view);
void annotation_view_free(struct annotation_view *view);

/* In percent. `weights` is by event, and `member` counts from the view's first. */
double annotation_share(const struct annotation_view *view, const struct weight *weights,
			u32 member);
/* "Percent", "Period" or "Samples", and the width of each event's figure. */
const char *annotation_figure_name(const struct annotation_style *style);
unsigned annotation_figure_width(const struct annotation_style *style);
/* As in "local period". */
void print_share_kind(const struct annotation_style *style, struct buffer *out);
void print_figure(const struct annotation_view *view, const struct weight *weights, u32 member,
		  struct buffer *out);

/* These add no newline. The first is what stands to the right of the figures. */
void print_annotation_line(const struct annotation_view *view, const struct annotation_line *line,
			   struct buffer *out);
/* "call   1360 <spin>". With `offsets`, a jump within the function shows just its offset. */
void print_instruction(const struct annotation *annotation,
		       const struct annotated_instruction *instruction, bool offsets,
		       struct buffer *out);
void print_source_place(const char *file, u32 line, bool full_path, struct buffer *out);
