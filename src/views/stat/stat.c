#include "views/stat/stat.h"

#include <locale.h>
#include <math.h>

#include "base/built_with.h"
#include "text/json.h"
#include "views/stat/metric_values.h"

#define STAMP_WIDTH 16
#define COUNT_WIDTH 18
#define UNIT_WIDTH 4
#define NAME_WIDTH 32
#define CGROUP_WIDTH 16
#define FIGURE_WIDTH 35
#define METRIC_WIDTH 12
#define PERCENT_OF_A_MARK 5
#define MOST_MARKS 40

static const struct place_layout {
	const char *json_key, *heading;
	int width;
	bool counts_cpus;
} layouts[] = {
	[SPLIT_NONE] = { NULL, "           " },
	[SPLIT_CPU] = { "cpu", "CPU                   ", -10 },
	[SPLIT_CORE] = { "core", "core            cpus           ", -15, true },
	[SPLIT_CACHE] = { "cache", "cache               cpus           ", -19, true },
	[SPLIT_CLUSTER] = { "cluster", "cluster            cpus           ", -18, true },
	[SPLIT_DIE] = { "die", "die          cpus           ", -12, true },
	[SPLIT_SOCKET] = { "socket", "socket cpus           ", -6, true },
	[SPLIT_NODE] = { "node", "node   cpus           ", -6, true },
	[SPLIT_THREAD] = { "thread", "             comm-pid            ", 24 },
};

struct line {
	const struct stat_style *style;
	const struct place_layout *layout;
	const char *stamp, *place;
	const struct selected_event *event;
	const struct count_cell *cell;
	int unit_width;
	bool shows_cgroup;
	u64 runtime;
	struct figure *figures;
	size_t figure_count;
};

static double noise_of(const struct spread *spread)
{
	return spread->mean > 0 ? 100 * spread_error(spread) / spread->mean : 0;
}

static double running_share(const struct count_cell *cell)
{
	return cell->enabled ? 100 * (double)cell->running / (double)cell->enabled : 100;
}

/* Why there is no value, or NULL. */
static const char *absence(const struct line *line)
{
	if (line->event->is_unsupported)
		return "<not supported>";
	return line->cell->value.count ? NULL : "<not counted>";
}

static int decimals(const struct line *line)
{
	double scale = count_scale(line->event);

	return floor(scale) < scale ? 2 : 0;
}

static int figure_decimals(const struct figure *figure)
{
	if (figure->kind == FIGURE_METRIC && *figure->unit == '%')
		return 1;
	return figure->kind == FIGURE_RATE ? 3 : 2;
}

static void print_text_figure(const struct figure *figure, struct buffer *out)
{
	size_t start = out->size;

	if (figure && (figure->kind == FIGURE_RATE || figure->kind == FIGURE_METRIC))
		buffer_printf(out, " # %8.*f ", figure_decimals(figure), figure->value);
	else if (figure)
		buffer_printf(out, " # %7.2f%c ", figure->value,
			      figure->kind == FIGURE_PERCENT ? '%' : ' ');
	if (figure)
		buffer_name(out, figure->unit, 0);
	buffer_pad(out, start, -FIGURE_WIDTH);
}

static void print_text_place(const struct line *line, struct buffer *out)
{
	if (line->stamp)
		buffer_printf(out, "%*s ", STAMP_WIDTH, line->stamp);
	if (line->layout->json_key) {
		buffer_name(out, line->place, line->layout->width);
		buffer_char(out, ' ');
	}
	if (line->layout->counts_cpus)
		buffer_printf(out, "%4u ", line->cell->counters);
}

static void print_text(const struct line *line, struct buffer *out)
{
	const struct count_cell *cell = line->cell;

	print_text_place(line, out);

	size_t start = out->size;

	if (absence(line))
		buffer_printf(out, "%*s ", COUNT_WIDTH, absence(line));
	else
		buffer_printf(out, "%'*.*f ", COUNT_WIDTH, decimals(line), cell->value.mean);
	buffer_name(out, count_unit(line->event), -line->unit_width);
	buffer_char(out, ' ');
	buffer_name(out, line->event->name, -NAME_WIDTH);
	if (line->shows_cgroup) {
		buffer_char(out, ' ');
		buffer_name(out, line->event->cgroup ?: "", -CGROUP_WIDTH);
	}

	size_t indent = out->size - start;

	print_text_figure(line->figure_count ? line->figures : NULL, out);
	for (size_t i = 1; i < line->figure_count; i++) {
		buffer_char(out, '\n');
		print_text_place(line, out);
		buffer_repeat(out, ' ', indent);
		print_text_figure(&line->figures[i], out);
	}
	if (line->style->shows_noise && noise_of(&cell->value) > 0)
		buffer_printf(out, "  ( +-%6.2f%% )", noise_of(&cell->value));
	if (cell->running < cell->enabled)
		buffer_printf(out, "  (%.2f%%)", running_share(cell));
	buffer_char(out, '\n');
}

static void print_csv_field(const struct line *line, const char *text, struct buffer *out)
{
	buffer_name(out, text, 0);
	buffer_string(out, line->style->separator);
}

static void print_csv_place(const struct line *line, struct buffer *out)
{
	if (line->stamp)
		print_csv_field(line, line->stamp, out);
	if (line->layout->json_key)
		print_csv_field(line, line->place, out);
	if (line->layout->counts_cpus)
		buffer_printf(out, "%u%s", line->cell->counters, line->style->separator);
}

static void print_csv_figure(const struct line *line, size_t index, struct buffer *out)
{
	const struct figure *figure = &line->figures[index];

	if (index < line->figure_count && !isnan(figure->value))
		buffer_printf(out, "%.*f", figure_decimals(figure), figure->value);
	buffer_string(out, line->style->separator);
	buffer_name(out, index < line->figure_count ? figure->unit : "", 0);
	buffer_char(out, '\n');
}

static void print_csv(const struct line *line, struct buffer *out)
{
	const char *separator = line->style->separator;
	const int fields_before_figure = 5 + line->shows_cgroup + line->style->shows_noise;

	print_csv_place(line, out);
	if (absence(line))
		print_csv_field(line, absence(line), out);
	else
		buffer_printf(out, "%.*f%s", decimals(line), line->cell->value.mean, separator);
	print_csv_field(line, count_unit(line->event), out);
	print_csv_field(line, line->event->name, out);
	if (line->shows_cgroup)
		print_csv_field(line, line->event->cgroup ?: "", out);
	if (line->style->shows_noise)
		buffer_printf(out, "%.2f%%%s", noise_of(&line->cell->value), separator);
	buffer_printf(out, "%" PRIu64 "%s%.2f%s", line->runtime, separator,
		      running_share(line->cell), separator);
	print_csv_figure(line, 0, out);
	for (size_t i = 1; i < line->figure_count; i++) {
		print_csv_place(line, out);
		for (int field = 0; field < fields_before_figure; field++)
			buffer_string(out, separator);
		print_csv_figure(line, i, out);
	}
}

static struct json_writer open_json_line(const struct line *line, struct buffer *out)
{
	struct json_writer json = { out, " : " };
	bool is_cpu = line->style->split == SPLIT_CPU && *line->place;

	json_open(&json, NULL, '{');
	if (line->stamp)
		json_literal(&json, "interval", line->stamp);
	if (line->layout->json_key)
		json_text(&json, line->layout->json_key,
			  line->place + (is_cpu ? strlen("CPU") : 0));
	if (line->layout->counts_cpus)
		json_unsigned(&json, "aggregate-number", line->cell->counters);
	return json;
}

static void print_json(const struct line *line, struct buffer *out)
{
	AUTO_FREE char *value = xasprintf("%f", line->cell->value.mean);
	struct json_writer json = open_json_line(line, out);

	json_text(&json, "counter-value", absence(line) ?: value);
	json_text(&json, "unit", count_unit(line->event));
	json_text(&json, "event", line->event->name);
	if (line->shows_cgroup)
		json_text(&json, "cgroup", line->event->cgroup ?: "");
	if (line->style->shows_noise)
		json_fixed(&json, "variance", noise_of(&line->cell->value), 2);
	json_unsigned(&json, "event-runtime", line->runtime);
	json_fixed(&json, "pcnt-running", running_share(line->cell), 2);
	for (size_t i = 0; i < line->figure_count; i++) {
		if (i) {
			buffer_string(out, "}\n");
			json = open_json_line(line, out);
		}
		if (isnan(line->figures[i].value))
			json_literal(&json, "metric-value", "null");
		else
			json_fixed(&json, "metric-value", line->figures[i].value, 6);
		json_text(&json, "metric-unit", line->figures[i].unit);
	}
	buffer_string(out, "}\n");
}

static void find_figures(struct line *line, const struct count_table *table, size_t event,
			 size_t place)
{
	const struct metric_set *metrics = line->style->metrics;

	line->figure_count = 0;
	if (!BUILT_WITH(metrics) || !metrics || line->event->family < metrics->first_family) {
		line->figure_count = count_figures(table, event, place, line->figures);
		return;
	}
	vec_for_each(chosen, &metrics->chosen)
		if (metric_is_beside(chosen, table, event, place))
			line->figures[line->figure_count++] = metric_figure(chosen, table, place);
}

/* An event that waited in vain for a counter is not known to be zero. */
static bool is_zero(const struct line *line)
{
	const struct count_cell *cell = line->cell;

	return !line->event->is_unsupported && cell->value.mean <= 0 &&
	       (cell->value.count || !cell->enabled);
}

static void print_line(struct line *line, const struct count_table *table, size_t event,
		       size_t place, struct buffer *out)
{
	line->event = &table->event_list->events.items[event];
	line->cell = count_table_cell(table, event, place);
	if (!count_table_has_line(table, event, place) ||
	    (line->style->hides_zeros && is_zero(line)))
		return;
	line->place = (const char *)table->places.keys.items[place].data;
	line->runtime = line->cell->running / table->elapsed.count;
	find_figures(line, table, event, place);
	if (line->style->json)
		print_json(line, out);
	else if (line->style->separator)
		print_csv(line, out);
	else
		print_text(line, out);
}

static void print_metric_column(const struct line *line, const struct figure *figure,
				struct json_writer *json, struct buffer *out)
{
	AUTO_FREE char *value = xasprintf("%.*f", figure_decimals(figure), figure->value);

	if (line->style->json) {
		buffer_string(out, json->needs_comma ? ", " : "");
		json_string(out, figure->unit);
		buffer_printf(out, " : \"%s\"", isnan(figure->value) ? "none" : value);
		json->needs_comma = true;
	} else if (line->style->separator) {
		print_csv_field(line, isnan(figure->value) ? "" : value, out);
	} else {
		buffer_printf(out, "%*s ", MAX(METRIC_WIDTH, (int)strlen(figure->unit)) + 1, value);
	}
}

static void print_metric_row(struct line line, const struct count_table *table, size_t place,
			     struct buffer *out)
{
	struct json_writer json = { 0 };
	struct count_cell widest = { 0 };

	for (size_t i = 0; i < table->event_list->events.count; i++)
		widest.counters = MAX(widest.counters, count_table_cell(table, i, place)->counters);
	line.cell = &widest;
	line.place = (const char *)table->places.keys.items[place].data;
	if (line.style->json)
		json = open_json_line(&line, out);
	else if (line.style->separator)
		print_csv_place(&line, out);
	else
		print_text_place(&line, out);
	vec_for_each(chosen, &line.style->metrics->chosen) {
		struct figure figure = metric_figure(chosen, table, place);

		print_metric_column(&line, &figure, &json, out);
	}
	buffer_string(out, line.style->json ? "}\n" : "\n");
}

static void print_column_name(const struct stat_style *style, const char *name, int width,
			      struct buffer *out)
{
	buffer_name(out, name, style->separator ? 0 : width);
	buffer_string(out, style->separator ?: " ");
}

void stat_print_metric_names(const struct stat_style *style, bool has_stamp, struct buffer *out)
{
	const struct place_layout *layout = &layouts[style->split];

	if (!BUILT_WITH(metrics) || !style->metrics_only || style->json)
		return;
	if (has_stamp)
		print_column_name(style, style->separator ? "time" : "#           time", 0, out);
	if (layout->json_key)
		print_column_name(style, layout->json_key, layout->width, out);
	if (layout->counts_cpus)
		print_column_name(style, "cpus", 0, out);
	vec_for_each(chosen, &style->metrics->chosen)
		print_column_name(style, chosen->label,
				  MAX(METRIC_WIDTH, (int)strlen(chosen->label)) + 1, out);
	buffer_char(out, '\n');
}

void stat_print_counts(const struct count_table *table, const struct stat_style *style,
		       const char *stamp, struct buffer *out)
{
	struct line line = { style, &layouts[style->split], stamp, .unit_width = UNIT_WIDTH };
	size_t events = table->event_list->events.count, places = table->places.keys.count;
	locale_t locale = style->groups_digits && stat_style_is_text(style)
				  ? newlocale(LC_NUMERIC_MASK, "", NULL)
				  : NULL;
	locale_t before = uselocale(locale);
	AUTO_FREE struct figure *figures =
		xcalloc(MOST_FIGURES + (style->metrics ? style->metrics->chosen.count : 0),
			sizeof(*figures));

	line.figures = figures;
	vec_for_each(event, &table->event_list->events) {
		line.unit_width = MAX(line.unit_width, (int)strlen(count_unit(event)));
		line.shows_cgroup |= !!event->cgroup;
	}
	for (size_t i = 0; BUILT_WITH(metrics) && style->metrics_only && i < places; i++)
		print_metric_row(line, table, i, out);
	for (size_t i = 0; !style->metrics_only && i < events * places; i++) {
		if (line.layout->counts_cpus)
			print_line(&line, table, i % events, i / events, out);
		else
			print_line(&line, table, i / places, i % places, out);
	}
	uselocale(before);
	if (locale)
		freelocale(locale);
}

static void print_interval_heading(const struct stat_style *style, struct buffer *out)
{
	if (stat_style_is_text(style) && style->metrics_only)
		stat_print_metric_names(style, true, out);
	else if (stat_style_is_text(style))
		buffer_printf(out, "#           time %s counts unit events\n",
			      layouts[style->split].heading);
}

void stat_print_interval(const struct count_table *table, const struct stat_style *style, u64 time,
			 bool has_heading, struct buffer *out)
{
	AUTO_FREE char *stamp =
		xasprintf("%" PRIu64 ".%09" PRIu64, time / NS_PER_SECOND, time % NS_PER_SECOND);

	if (has_heading)
		print_interval_heading(style, out);
	stat_print_counts(table, style, stamp, out);
}

void stat_print_heading(const struct count_table *table, const struct stat_style *style,
			const struct stat_frame *frame, struct buffer *out)
{
	if (!stat_style_is_text(style))
		return;
	buffer_string(out, "\n Performance counter stats for ");
	buffer_name(out, frame->subject, 0);
	if (table->elapsed.count > 1)
		buffer_printf(out, " (%" PRIu64 " runs)", table->elapsed.count);
	buffer_string(out, ":\n\n");
}

static void print_lengths(const struct spread *elapsed, const double *lengths, struct buffer *out)
{
	buffer_string(out, "       # Table of individual measurements:\n");
	for (size_t i = 0; i < elapsed->count; i++) {
		double excess = lengths[i] - elapsed->mean;
		double marks = 100 * fabs(excess) / elapsed->mean / PERCENT_OF_A_MARK;

		buffer_printf(out, "%*.9f (%+.9f) ", COUNT_WIDTH, lengths[i], excess);
		buffer_repeat(out, '#', 1 + (size_t)fmin(marks, MOST_MARKS));
		buffer_char(out, '\n');
	}
	buffer_string(out, "\n       # Final result:\n");
}

void stat_print_times(const struct count_table *table, const struct stat_style *style,
		      const struct stat_frame *frame, struct buffer *out)
{
	const struct spread *elapsed = &table->elapsed;

	if (!stat_style_is_text(style))
		return;
	if (table->event_list->events.count)
		buffer_char(out, '\n');
	if (frame->lengths)
		print_lengths(elapsed, frame->lengths, out);
	buffer_printf(out, "%*.9f ", COUNT_WIDTH, elapsed->mean);
	if (elapsed->count > 1) {
		buffer_printf(out, "+- %.9f seconds time elapsed  ( +-%6.2f%% )\n\n",
			      spread_error(elapsed), noise_of(elapsed));
		return;
	}
	buffer_string(out, "seconds time elapsed\n\n");
	if (frame->has_usage)
		buffer_printf(out, "%*.9f seconds user\n%*.9f seconds sys\n\n\n", COUNT_WIDTH,
			      frame->user, COUNT_WIDTH, frame->system);
}
