#include <math.h>

#include "output/flame.h"
#include "output/xml.h"

#define PAGE_WIDTH 1200
#define MARGIN 12
#define PLOT_WIDTH (PAGE_WIDTH - 2 * MARGIN)
#define HEADING_HEIGHT 60
#define ROW_HEIGHT 17
#define LETTER_WIDTH 6.7
#define LABEL_INSET 3
#define NARROWEST_BOX 0.2
#define LEGEND_STEP 84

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

struct canvas {
	const struct flame_graph *graph;
	struct buffer *out;
	u64 total;
	u32 rows;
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
	size_t size = 0;

	for (; text[size]; size++)
		if ((text[size] & 0xc0) != 0x80 && !letters--)
			break;
	return size;
}

static void add_label(struct buffer *out, const struct named_function *function, double x, double y,
		      double width)
{
	double letters = (width - 2 * LABEL_INSET) / LETTER_WIDTH;

	if (letters < 3)
		return;

	bool is_cut = function->name[size_of_letters(function->name, (size_t)letters)];

	buffer_printf(out, "<text x=\"%.1f\" y=\"%.0f\"%s>", x + LABEL_INSET, y + 12,
		      function->is_inlined ? " class=\"inlined\"" : "");
	buffer_xml(out, function->name, size_of_letters(function->name, (size_t)letters - is_cut));
	buffer_string(out, is_cut ? "…</text>" : "</text>");
}

static void add_figures(const struct canvas *canvas, const struct weight *weights,
			enum flame_side side)
{
	const struct flame_graph *graph = canvas->graph;

	buffer_printf(canvas->out, "%" PRIu64 " samples, period %" PRIu64 ", %.2f%%",
		      weights[side].samples, weights[side].period,
		      percent_of(weight_by(weights[side], graph->weighting),
				 weight_by(graph->totals[side], graph->weighting)));
}

static double scaled(const struct canvas *canvas, u64 weight)
{
	return canvas->total ? PLOT_WIDTH * (double)weight / (double)canvas->total : 0;
}

static double node_width(const struct canvas *canvas, const struct flame_node *node)
{
	return scaled(canvas, weight_by(node->total[FLAME_SHOWN], canvas->graph->weighting));
}

static void add_frame(const struct canvas *canvas, const struct named_function *function,
		      const struct weight *weights, double left, double width, u32 row)
{
	const struct flame_graph *graph = canvas->graph;
	struct buffer *out = canvas->out;
	double x = MARGIN + left, y = HEADING_HEIGHT + (canvas->rows - 1 - row) * ROW_HEIGHT;

	buffer_string(out, "<g><title>");
	buffer_xml(out, function->name, strlen(function->name));
	buffer_string(out, function->is_inlined ? " [inlined] (" : " (");
	add_figures(canvas, weights, FLAME_SHOWN);
	if (graph->has_baseline) {
		buffer_string(out, "; before: ");
		add_figures(canvas, weights, FLAME_BASELINE);
	}
	buffer_string(out, ")</title>");
	add_box(out, x, y, width > 2 ? width - 0.6 : width, ROW_HEIGHT - 1,
		graph->has_baseline ? change_colour(flame_graph_change(graph, weights))
				    : function_colour(function));
	add_label(out, function, x, y, width);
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

static void add_heading(const struct canvas *canvas, const char *title)
{
	const struct flame_graph *graph = canvas->graph;
	struct buffer *out = canvas->out;
	u32 height = HEADING_HEIGHT + canvas->rows * ROW_HEIGHT + MARGIN;

	buffer_printf(out,
		      "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"
		      "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%d\" height=\"%u\" "
		      "viewBox=\"0 0 %d %u\">\n%s<rect width=\"100%%\" height=\"100%%\" "
		      "fill=\"#fff\"/>\n<text class=\"heading\" x=\"%d\" y=\"26\">",
		      PAGE_WIDTH, height, PAGE_WIDTH, height, STYLE, MARGIN);
	buffer_xml(out, title, strlen(title));
	buffer_printf(out,
		      "</text>\n<text class=\"note\" x=\"%d\" y=\"45\">%" PRIu64 " samples of ",
		      MARGIN, graph->totals[FLAME_SHOWN].samples);
	buffer_xml(out, graph->event->name, strlen(graph->event->name));
	buffer_printf(out, ", as wide as their %s</text>\n",
		      graph->weighting == WEIGH_SAMPLES ? "number" : "period");
	add_legend(graph, out);
}

void flame_write_svg(const struct flame_graph *graph, const char *title, struct draft *draft)
{
	static const struct named_function everything = { "all", "", CALL_THREAD };
	struct canvas canvas = { graph, &draft->text,
				 weight_by(graph->totals[FLAME_SHOWN], graph->weighting), 1 };
	/* By depth: where the next box starts. */
	AUTO_FREE u64 *starts = xcalloc(graph->nodes.count + 1, sizeof(*starts));

	vec_for_each(node, &graph->nodes)
		if (node_width(&canvas, node) >= NARROWEST_BOX)
			canvas.rows = MAX(canvas.rows, node->depth + 2);
	add_heading(&canvas, title);
	add_frame(&canvas, &everything, graph->totals, 0, PLOT_WIDTH, 0);
	for (size_t i = 0; i < graph->nodes.count && draft_spill(draft); i++) {
		const struct flame_node *node = &graph->nodes.items[i];
		u64 start = starts[node->depth];

		starts[node->depth + 1] = start;
		starts[node->depth] += weight_by(node->total[FLAME_SHOWN], graph->weighting);
		if (node_width(&canvas, node) >= NARROWEST_BOX)
			add_frame(&canvas, &graph->functions.items[graph->tree.paths.items[i].step],
				  node->total, scaled(&canvas, start), node_width(&canvas, node),
				  node->depth + 1);
	}
	buffer_string(&draft->text, "</svg>\n");
}
