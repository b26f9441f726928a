#include "views/diff/diff.h"

#include <math.h>

enum diff_column {
	COLUMN_BASELINE,
	COLUMN_OLD_PERIOD,
	COLUMN_CHANGE,
	COLUMN_NEW_PERIOD,
	COLUMN_INTERVAL,
	COLUMN_VERDICT,
	COLUMN_THREAD,
	COLUMN_DSO,
	COLUMN_FUNCTION,
	COLUMN_COUNT
};

struct diff_printer {
	const struct comparison *comparison;
	const struct comparison_style *style;
	const char *titles[COLUMN_COUNT]; /* NULL where a column is not shown */
	size_t widths[COLUMN_COUNT];
	struct buffer cells[COLUMN_COUNT];
	struct buffer *out;
};

static void choose_columns(struct diff_printer *printer)
{
	static const char *const changes[] = { [MEASURE_DELTA_BY_SIZE] = "Delta Abs",
					       [MEASURE_DELTA] = "Delta",
					       [MEASURE_RATIO] = "Ratio" };
	const struct comparison_options *options = &printer->comparison->options;
	bool periods = printer->style->show_periods;
	const char **titles = printer->titles;

	titles[COLUMN_BASELINE] = "Baseline";
	titles[COLUMN_OLD_PERIOD] = periods ? "Base period" : NULL;
	titles[COLUMN_CHANGE] = changes[options->measure];
	titles[COLUMN_NEW_PERIOD] = periods ? "Period" : NULL;
	titles[COLUMN_INTERVAL] = "Interval";
	titles[COLUMN_VERDICT] = "Change";
	titles[COLUMN_THREAD] = options->by_thread ? "Command" : NULL;
	titles[COLUMN_DSO] = options->by_dso ? "Shared Object" : NULL;
	titles[COLUMN_FUNCTION] = options->by_function ? "Symbol" : NULL;
}

static void fill_change(struct diff_printer *printer, const struct compared_row *row)
{
	struct buffer *change = &printer->cells[COLUMN_CHANGE];
	struct buffer *interval = &printer->cells[COLUMN_INTERVAL];

	if (printer->comparison->options.measure != MEASURE_RATIO) {
		buffer_printf(change, "%+.2f%%", row->change);
		buffer_printf(interval, "%+.2f..%+.2f", row->low, row->high);
		return;
	}
	if (!isinf(row->change))
		buffer_printf(change, "%.6f", row->change);
	buffer_printf(interval, "%.3f..%.3f", row->low, row->high);
}

static void fill_cells(struct diff_printer *printer, const struct compared_row *row)
{
	const struct comparison *comparison = printer->comparison;
	struct buffer *cells = printer->cells;
	bool has_grown = comparison_growth(comparison, row) > 0;

	for (int column = 0; column < COLUMN_COUNT; column++)
		cells[column].size = 0;
	if (row->sides[SIDE_OLD].samples)
		buffer_printf(&cells[COLUMN_BASELINE], "%.2f%s",
			      comparison_share(comparison, row, SIDE_OLD),
			      printer->style->separator ? "" : "%");
	buffer_printf(&cells[COLUMN_OLD_PERIOD], "%.0f", row->sides[SIDE_OLD].period);
	buffer_printf(&cells[COLUMN_NEW_PERIOD], "%.0f", row->sides[SIDE_NEW].period);
	fill_change(printer, row);
	buffer_string(&cells[COLUMN_VERDICT], row->is_noise ? "noise"
					      : has_grown   ? "MORE"
							    : "LESS");
	buffer_name(&cells[COLUMN_THREAD], row->thread, 0);
	buffer_name(&cells[COLUMN_DSO], *row->dso ? row->dso : "[unknown]", 0);
	buffer_string(&cells[COLUMN_FUNCTION], row->in_kernel ? "[k] " : "[.] ");
	buffer_name(&cells[COLUMN_FUNCTION], row->function, 0);
}

/* As in perf, a separator inside a name becomes a dot. */
static void add_separated(struct buffer *out, const char *text, const char *separator)
{
	for (const char *found; *separator && (found = strstr(text, separator));
	     text = found + strlen(separator)) {
		buffer_add(out, text, (size_t)(found - text));
		buffer_char(out, '.');
	}
	buffer_string(out, text);
}

static void print_line(struct diff_printer *printer, const char *start)
{
	const char *separator = printer->style->separator;
	struct buffer *out = printer->out;

	buffer_string(out, start);
	for (int column = 0; column < COLUMN_COUNT; column++) {
		const char *text = buffer_text(&printer->cells[column]);
		int width = (int)printer->widths[column];

		if (!printer->titles[column])
			continue;
		if (column)
			buffer_string(out, separator ?: "  ");
		if (separator)
			add_separated(out, text, separator);
		else
			buffer_printf(out, "%*s", column < COLUMN_VERDICT ? width : -width, text);
	}
	while (out->data[out->size - 1] == ' ')
		out->size--;
	buffer_char(out, '\n');
}

static void print_heading(struct diff_printer *printer)
{
	const struct comparison *comparison = printer->comparison;
	struct buffer *out = printer->out;

	buffer_string(out, "# Event '");
	buffer_name(out, comparison->events[SIDE_OLD]->name, 0);
	buffer_printf(out,
		      "'\n# Samples: %" PRIu64 " and %" PRIu64
		      ". All intervals hold together with %.0f%% confidence.\n#\n",
		      comparison->totals[SIDE_OLD].samples, comparison->totals[SIDE_NEW].samples,
		      100 * COMPARISON_CONFIDENCE);
	for (int column = 0; column < COLUMN_COUNT; column++) {
		printer->cells[column].size = 0;
		buffer_string(&printer->cells[column], printer->titles[column] ?: "");
	}
	print_line(printer, "# ");
	if (printer->style->separator)
		return;
	for (int column = 0; column < COLUMN_COUNT; column++) {
		printer->cells[column].size = 0;
		buffer_repeat(&printer->cells[column], '.', MIN(printer->widths[column], 64));
	}
	print_line(printer, "# ");
	buffer_string(out, "#\n");
}

static bool is_shown(const struct diff_printer *printer, const struct compared_row *row)
{
	return !printer->style->baseline_only || row->sides[SIDE_OLD].samples;
}

void comparison_print(const struct comparison *comparison, const struct comparison_style *style,
		      struct buffer *out)
{
	struct diff_printer printer = { comparison, style, .out = out };

	choose_columns(&printer);
	for (int column = 0; column < COLUMN_COUNT; column++)
		printer.widths[column] = strlen(printer.titles[column] ?: "");
	vec_for_each(row, &comparison->rows) {
		fill_cells(&printer, row);
		for (int column = 0; column < COLUMN_COUNT && is_shown(&printer, row); column++)
			printer.widths[column] =
				MAX(printer.widths[column], printer.cells[column].size);
	}
	if (!style->no_heading)
		print_heading(&printer);
	vec_for_each(row, &comparison->rows) {
		fill_cells(&printer, row);
		if (is_shown(&printer, row))
			print_line(&printer, style->separator ? "" : "  ");
	}
	for (int column = 0; column < COLUMN_COUNT; column++)
		buffer_free(&printer.cells[column]);
}
