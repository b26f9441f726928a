/* A flame graph as an SVG picture. */
#include <math.h>

#include "text/xml.h"
#include "views/export/flame.h"

#define PAGE_WIDTH 1200
#define MARGIN 12
#define PLOT_WIDTH (PAGE_WIDTH - 2 * MARGIN)
#define HEADING_HEIGHT 60
#define ROW_HEIGHT 17
#define REMARK_LETTERS 170 /* on a line */
#define LETTER_WIDTH 6.7
#define LABEL_INSET 3
#define NARROWEST_BOX 0.2
#define LEGEND_STEP 84
#define LONGEST_NAME 4096 /* in letters */
/* With the heading, a picture stays under 10 MB. Browsers are slow to open a larger one. */
#define MOST_BOX_BYTES 9000000
/* The bytes by which a box can outgrow the root's: longer coordinates, and marks of inlining. */
#define BOX_SLACK 64
#define GRADES_PER_DOUBLING 16
#define GRADE_COUNT 512

#define STYLE                                                                             \
	"<style>text{font:11px ui-monospace,Menlo,Consolas,'DejaVu Sans Mono',monospace;" \
	"fill:#1c1917;pointer-events:none;white-space:pre}.heading{font:600 16px "        \
	"system-ui,sans-serif}.note{font:12px system-ui,sans-serif;fill:#57534e}"         \
	".inlined{font-style:italic}g:hover rect{stroke:#1c1917}</style>\n"

struct colour {
	double hue, saturation, lightness;
};

static const struct colour kind_colours[] = {
	[CALL_USER] = { 28, 88, 66 },
	[CALL_KERNEL] = { 208, 72, 70 },
	[CALL_GENERATED] = { 140, 48, 62 },
	[CALL_THREAD] = { 30, 6, 80 },
};

struct flame_canvas {
	const struct flame_graph *graph;
	struct atomic_file *output;
	struct buffer *out;
	u64 total;
	u32 rows;
	struct buffer remarks; /* lines under the heading, as markup */
	u32 top;               /* of the boxes */

	/* Narrower and deeper boxes have higher grades, so no callee's is below its caller's. */
	u32 first_omitted_grade;
	u64 grade_bytes[GRADE_COUNT]; /* at most */
	u32 grade_rows[GRADE_COUNT];
	size_t markup_bytes, *name_bytes; /* of any box, and by function */
};

struct flame_box {
	const struct named_function *function;
	struct flame_weights weights;
	double left, width;
	u32 row;
};

/* Neighbours differ a little, and a name has the same shade in every graph. */
static struct colour function_colour(const struct named_function *function)
{
	struct colour colour = kind_colours[function->kind];
	u32 mix = 0;

	for (const char *at = function->name; *at; at++)
		mix = mix * 31 + (u8)*at;
	colour.hue += (int)(mix % 25) - 12;
	colour.lightness += (int)(mix / 25 % 7) - 3 + (function->is_inlined ? 14 : 0);
	return colour;
}

static struct colour change_colour(double change)
{
	double strength = sqrt(fabs(change));

	return (struct colour){ change > 0 ? 4 : 215, 85 * strength, 90 - 28 * strength };
}

static void add_box(struct buffer *out, double x, double y, double width, double height,
		    struct colour colour)
{
	buffer_printf(out,
		      "<rect x=\"%.1f\" y=\"%.0f\" width=\"%.1f\" height=\"%.0f\" rx=\"2\" "
		      "fill=\"hsl(%.0f,%.0f%%,%.0f%%)\"/>",
		      x, y, width, height, colour.hue, colour.saturation, colour.lightness);
}

/* How many bytes the first letters take. */
static size_t size_of_letters(const char *text, size_t letters)
{
	size_t size = 0, most = 4 * letters; /* a name need not be valid UTF-8 */

	for (; text[size] && size < most; size++)
		if ((text[size] & 0xc0) != 0x80 && !letters--)
			break;
	return size;
}

static void add_name(struct buffer *out, const char *name, size_t letters)
{
	bool is_cut = name[size_of_letters(name, letters)];

	buffer_xml(out, name, size_of_letters(name, letters - is_cut));
	buffer_string(out, is_cut ? "…" : "");
}

static double letters_in(double width)
{
	double letters = (width - 2 * LABEL_INSET) / LETTER_WIDTH;

	return letters < 3 ? 0 : letters;
}

static void add_label(struct buffer *out, const struct flame_box *box, double x, double y)
{
	if (!letters_in(box->width))
		return;
	buffer_printf(out, "<text x=\"%.1f\" y=\"%.0f\"%s>", x + LABEL_INSET, y + 12,
		      box->function->is_inlined ? " class=\"inlined\"" : "");
	add_name(out, box->function->name, (size_t)letters_in(box->width));
	buffer_string(out, "</text>");
}

static void add_figures(const struct flame_canvas *canvas, const struct weight *weights,
			enum flame_side side)
{
	const struct flame_graph *graph = canvas->graph;

	buffer_printf(canvas->out, "%" PRIu64 " samples, period %" PRIu64 ", %.2f%%",
		      weights[side].samples, weights[side].period,
		      percent_of(weight_by(weights[side], graph->weighting),
				 weight_by(graph->totals.sides[side], graph->weighting)));
}

static void add_change(const struct flame_canvas *canvas, const struct weight *weights)
{
	const struct flame_graph *graph = canvas->graph;
	double now = (double)weights[FLAME_SHOWN].period;
	double before = (double)weights[FLAME_BASELINE].period * graph->baseline_scale;

	if (!graph->compares_ratio)
		buffer_printf(canvas->out, "; delta %+.2f%%",
			      100 * (now - before) / (double)MAX(canvas->total, 1));
	else if (before)
		buffer_printf(canvas->out, "; ratio %.2f×", now / before);
	else
		buffer_string(canvas->out, "; new");
}

static double scaled(const struct flame_canvas *canvas, u64 weight)
{
	return canvas->total ? PLOT_WIDTH * (double)weight / (double)canvas->total : 0;
}

static void add_frame(const struct flame_canvas *canvas, const struct flame_box *box)
{
	const struct flame_graph *graph = canvas->graph;
	struct buffer *out = canvas->out;
	double x = MARGIN + box->left, y = canvas->top + (canvas->rows - 1 - box->row) * ROW_HEIGHT;

	buffer_string(out, "<g><title>");
	add_name(out, box->function->name, LONGEST_NAME);
	buffer_string(out, box->function->is_inlined ? " [inlined] (" : " (");
	add_figures(canvas, box->weights.sides, FLAME_SHOWN);
	if (graph->has_baseline) {
		buffer_string(out, "; before: ");
		add_figures(canvas, box->weights.sides, FLAME_BASELINE);
		add_change(canvas, box->weights.sides);
	}
	buffer_string(out, ")</title>");
	add_box(out, x, y, box->width > 2 ? box->width - 0.6 : box->width, ROW_HEIGHT - 1,
		graph->has_baseline ? change_colour(flame_graph_change(graph, &box->weights))
				    : function_colour(box->function));
	add_label(out, box, x, y);
	buffer_string(out, "</g>\n");
}

static void add_legend_entry(struct buffer *out, int from_right, struct colour colour,
			     const char *meaning)
{
	int x = PAGE_WIDTH - from_right * LEGEND_STEP;

	add_box(out, x, 35, 11, 11, colour);
	buffer_printf(out, "<text class=\"note\" x=\"%d\" y=\"45\">%s</text>\n", x + 15, meaning);
}

static void add_legend(const struct flame_graph *graph, struct buffer *out)
{
	struct colour inlined = kind_colours[CALL_USER];

	if (graph->has_baseline) {
		add_legend_entry(out, 3, change_colour(-1), "less");
		add_legend_entry(out, 2, change_colour(0), "same");
		add_legend_entry(out, 1, change_colour(1), "more");
		return;
	}
	inlined.lightness += 14;
	add_legend_entry(out, 4, kind_colours[CALL_USER], "user");
	add_legend_entry(out, 3, inlined, "inlined");
	add_legend_entry(out, 2, kind_colours[CALL_KERNEL], "kernel");
	add_legend_entry(out, 1, kind_colours[CALL_GENERATED], "JIT");
}

/* `text` may be NULL. A long one takes several lines. */
static void add_remark(struct flame_canvas *canvas, const char *label, const char *text)
{
	for (; text && *text; label = "", canvas->top += ROW_HEIGHT) {
		size_t size = size_of_letters(text, REMARK_LETTERS - strlen(label));

		buffer_printf(&canvas->remarks, "<text x=\"%d\" y=\"%" PRIu32 "\">%s", MARGIN,
			      canvas->top + 3, label);
		buffer_xml(&canvas->remarks, text, size);
		buffer_string(&canvas->remarks, "</text>\n");
		text += size;
	}
}

static void add_remarks(struct flame_canvas *canvas)
{
	const struct flame_graph *graph = canvas->graph;

	add_remark(canvas, "", graph->has_baseline ? flame_graph_measure(graph) : NULL);
	add_remark(canvas, "Old, filtered: ", graph->filter_notes[FLAME_BASELINE]);
	add_remark(canvas, graph->has_baseline ? "New, filtered: " : "Filtered: ",
		   graph->filter_notes[FLAME_SHOWN]);
}

static void add_heading(const struct flame_canvas *canvas, const char *title)
{
	const struct flame_graph *graph = canvas->graph;
	struct buffer *out = canvas->out;
	u32 height = canvas->top + canvas->rows * ROW_HEIGHT + MARGIN;

	buffer_printf(out,
		      "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"
		      "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%d\" height=\"%u\" "
		      "viewBox=\"0 0 %d %u\">\n%s<rect width=\"100%%\" height=\"100%%\" "
		      "fill=\"#fff\"/>\n<text class=\"heading\" x=\"%d\" y=\"26\">",
		      PAGE_WIDTH, height, PAGE_WIDTH, height, STYLE, MARGIN);
	add_name(out, title, LONGEST_NAME);
	buffer_printf(out,
		      "</text>\n<text class=\"note\" x=\"%d\" y=\"45\">%" PRIu64 " samples of ",
		      MARGIN, graph->totals.sides[FLAME_SHOWN].samples);
	add_name(out, graph->event->name, LONGEST_NAME);
	buffer_printf(out, ", as wide as their %s%s</text>\n",
		      graph->weighting == WEIGH_SAMPLES ? "number" : "period",
		      canvas->first_omitted_grade < GRADE_COUNT
			      ? "; the narrowest and deepest boxes are left out"
			      : "");
	buffer_add(out, canvas->remarks.data, canvas->remarks.size);
	add_legend(graph, out);
}

/* Depth first, those that are wide enough to see. */
static void visit_boxes(struct flame_canvas *canvas,
			void (*visit)(struct flame_canvas *, const struct flame_box *))
{
	const struct flame_graph *graph = canvas->graph;
	const struct call_path *paths = graph->tree.paths.items;
	AUTO_FREE VEC(struct flame_weights) totals = { 0 }; /* by depth */
	AUTO_FREE VEC(u64) starts = { 0 }; /* by depth: where the next box starts */

	for (size_t i = 0; i < graph->tree.paths.count && atomic_file_spill(canvas->output); i++) {
		struct flame_weights sum = graph->weights.items[i];
		size_t next = i + 1;

		vec_slot(&totals, paths[i].length);
		vec_slot(&starts, paths[i].length);
		for (u32 depth = paths[i].length; depth-- > paths[i].shared;) {
			while (next < graph->tree.paths.count && paths[next].shared > depth)
				flame_weights_add(&sum, &graph->weights.items[next++]);
			totals.items[depth] = sum;
		}
		for (u32 depth = paths[i].shared; depth < paths[i].length; depth++) {
			u64 start = starts.items[depth];
			u64 weight =
				weight_by(totals.items[depth].sides[FLAME_SHOWN], graph->weighting);

			starts.items[depth + 1] = start;
			starts.items[depth] += weight;
			if (scaled(canvas, weight) < NARROWEST_BOX)
				break;
			visit(canvas,
			      &(struct flame_box){ &graph->functions.items[paths[i].steps[depth]],
						   totals.items[depth], scaled(canvas, start),
						   scaled(canvas, weight), depth + 1 });
		}
	}
}

static u32 grade_of(const struct flame_box *box)
{
	double grade = GRADES_PER_DOUBLING * log2(box->row * (PLOT_WIDTH / box->width));

	return (u32)MIN(MAX(grade, 0), GRADE_COUNT - 1);
}

static void measure_box(struct flame_canvas *canvas, const struct flame_box *box)
{
	size_t *name = &canvas->name_bytes[box->function - canvas->graph->functions.items];
	u32 grade = grade_of(box);

	if (!*name) {
		size_t start = canvas->out->size;

		add_name(canvas->out, box->function->name, LONGEST_NAME);
		*name = canvas->out->size - start;
		canvas->out->size = start;
	}
	canvas->grade_bytes[grade] +=
		canvas->markup_bytes + *name * (letters_in(box->width) ? 2 : 1);
	canvas->grade_rows[grade] = MAX(canvas->grade_rows[grade], box->row + 1);
}

static void draw_box(struct flame_canvas *canvas, const struct flame_box *box)
{
	if (grade_of(box) < canvas->first_omitted_grade)
		add_frame(canvas, box);
}

/* Takes whole grades, from the lowest, while they fit. */
static void choose_boxes(struct flame_canvas *canvas, const struct flame_box *everything)
{
	size_t start = canvas->out->size;
	u64 bytes = 0;
	u32 grade = 0;

	add_frame(canvas, everything);
	canvas->markup_bytes = canvas->out->size - start + BOX_SLACK;
	canvas->out->size = start;
	visit_boxes(canvas, measure_box);
	for (; grade < GRADE_COUNT && (bytes += canvas->grade_bytes[grade]) <= MOST_BOX_BYTES;
	     grade++)
		canvas->rows = MAX(canvas->rows, canvas->grade_rows[grade]);
	canvas->first_omitted_grade = grade;
}

void flame_write_svg(const struct flame_graph *graph, const char *title, struct atomic_file *output)
{
	static const struct named_function all = { "all", "", CALL_THREAD };
	const struct flame_box everything = { &all, graph->totals, 0, PLOT_WIDTH, 0 };
	AUTO_FREE size_t *name_bytes = xcalloc(graph->functions.count, sizeof(*name_bytes));
	struct flame_canvas canvas = { graph,
				       output,
				       &output->text,
				       weight_by(graph->totals.sides[FLAME_SHOWN],
						 graph->weighting),
				       1,
				       .top = HEADING_HEIGHT,
				       .name_bytes = name_bytes };

	add_remarks(&canvas);
	choose_boxes(&canvas, &everything);
	add_heading(&canvas, title);
	add_frame(&canvas, &everything);
	visit_boxes(&canvas, draw_box);
	buffer_string(&output->text, "</svg>\n");
	buffer_free(&canvas.remarks);
}
