#include "views/report/report_cell.h"

#include "base/parallel.h"

#define NANOSECOND_TIME_WIDTH 16
/* Room that a row without a symbol takes in the columns of its file and its symbol. */
#define UNRESOLVED_DSO_WIDTH 16
#define UNRESOLVED_SYMBOL_WIDTH 22
#define LONGEST_TRACE_FIELD_WIDTH 256
#define ROWS_FITTED_AT_ONCE 1024

static const char inlined_mark[] = " (inlined)";

static void print_hundredths(double value, struct buffer *out)
{
	double scaled = value * 100;
	u64 whole = scaled < UINT32_MAX ? (u64)scaled : 0;
	double rest = scaled - (double)whole;

	/* Near a half, only the exact decimal expansion can tell which way to round. */
	if (unlikely(rest > 1 || (rest > 0.4999 && rest < 0.5001))) {
		buffer_printf(out, "%.2f", value);
		return;
	}
	whole += rest > 0.5;
	buffer_unsigned(out, whole / 100, 0);
	buffer_char(out, '.');
	buffer_zero_padded(out, whole % 100, 2);
}

void print_percent(double percent, unsigned width, bool colour, struct buffer *out)
{
	colour &= percent > GREEN_ABOVE_PERCENT;
	if (colour)
		buffer_string(out, percent >= RED_FROM_PERCENT ? "\033[31m" : "\033[32m");

	size_t start = out->size;

	if (width)
		buffer_char(out, ' ');
	print_hundredths(percent, out);
	buffer_char(out, '%');
	buffer_pad(out, start, (int)width);
	if (colour)
		buffer_string(out, "\033[m");
}

void replace_separator(struct buffer *out, size_t start, const char *separator)
{
	for (size_t i = start; separator && i < out->size; i++)
		if (out->data[i] == *separator)
			out->data[i] = '.';
}

/* Prints it at its natural width. Gives its frame key if it shows a function, else NULL. */
static const struct frame_key *print_content(const struct layout *layout, const struct key *key,
					     const struct row *row, struct buffer *out)
{
	struct row_cell cell = { row->sums[0][SUM_SAMPLES], &layout->process_names,
				 layout->style->verbose, layout->style->nanoseconds };

	if (key_facets(key))
		cell.frame = row_frame_key(layout->table, row, key);
	else
		cell.value = row->values[key->slot];
	key->type->format->print(&cell, out);
	return key_facets(key) & (FACET_FUNCTION | FACET_OFFSET) ? cell.frame : NULL;
}

static void print_sums(const struct layout *layout, const struct column *column,
		       const struct row *row, struct buffer *out)
{
	const struct key_type *type = column->key->type;
	const struct report_style *style = layout->style;
	unsigned width = style->separator ? 1 : column->sum_width;
	size_t start = out->size;

	for (u32 i = 0; i < layout->table->event_count; i++) {
		u64 sum = row->sums[i][type->sum];

		if (type->format == &as_share) {
			print_percent(percent_of(sum, layout->table->totals[i].period), width,
				      style->colour, out);
		} else {
			buffer_char(out, ' ');
			buffer_unsigned(out, sum, (int)width - 1);
		}
	}
	if (!column->is_last)
		buffer_pad(out, start, -(int)column->width);
}

/* Never within a character of UTF-8. */
static void cut_to(struct buffer *out, size_t start, size_t width)
{
	if (out->size - start <= width)
		return;
	out->size = start + width;
	while (out->size > start && (out->data[out->size] & 0xc0) == 0x80)
		out->size--;
}

void print_cell(const struct layout *layout, const struct column *column, const struct row *row,
		struct buffer *out)
{
	size_t start = out->size;

	if (column_shows_sums(column)) {
		print_sums(layout, column, row, out);
		return;
	}

	const struct frame_key *shown = print_content(layout, column->key, row, out);
	enum cell_alignment alignment = column->key->type->format->alignment;

	/* The start of an address would be another address. */
	if (!shown || shown->function)
		cut_to(out, start, column->width);
	if (shown && shown->is_inlined)
		buffer_string(out, inlined_mark);
	replace_separator(out, start, layout->style->separator);
	if (alignment != CELL_RAGGED || !column->is_last)
		buffer_pad(out, start,
			   alignment == CELL_RIGHT ? (int)column->width : -(int)column->width);
}

void print_column_heading(const struct column *column, struct buffer *out)
{
	bool to_the_right =
		column_shows_sums(column) || column->key->type->format == &as_trace_field;
	size_t start = out->size;

	buffer_name(out, column->heading, 0);
	cut_to(out, start, column->width);
	buffer_pad(out, start, to_the_right ? (int)column->width : -(int)column->width);
}

static size_t width_for_row(const struct layout *layout, const struct column *column,
			    const struct row *row, struct buffer *scratch)
{
	const struct key *key = column->key;
	const struct query *query = layout->table->tables->query;
	size_t least = 0;

	scratch->size = 0;

	const struct frame_key *shown = print_content(layout, key, row, scratch);

	if (shown && shown->is_inlined && !column->is_last)
		buffer_string(scratch, inlined_mark);
	if (shown && !shown->function)
		least = UNRESOLVED_SYMBOL_WIDTH;
	else if (key_facets(key) == FACET_DSO && query->row_facets & FACET_FUNCTION &&
		 !row->frame_key->function && !layout->style->separator &&
		 !layout->style->widths.count && !query->profile->options.filter.dsos)
		least = UNRESOLVED_DSO_WIDTH;
	return MAX(scratch->size, least);
}

static size_t least_width(const struct layout *layout, const struct key *key)
{
	const struct trace_field *field = key_trace_field(key, layout->table->events[0]);

	if (field) {
		size_t size = MIN(field->size, LONGEST_TRACE_FIELD_WIDTH);

		return field->is_string ? size : strlen("0x") + 2 * size;
	}
	if (key->type->format == &as_time && layout->style->nanoseconds)
		return NANOSECOND_TIME_WIDTH;
	return key->type->format->least_width;
}

static void fit_sums(const struct layout *layout, struct column *column)
{
	u32 usual = column->key->type->format->least_width;

	column->sum_width = column->width ?: MAX(usual, (u32)strlen(column->heading));
	column->width =
		MAX(column->sum_width * layout->table->event_count, (u32)strlen(column->heading));
}

/* The widths that the rows need, by worker and then by column. */
struct fitting {
	const struct layout *layout;
	size_t *widths;
};

static void fit_rows(void *context, size_t part, unsigned worker)
{
	const struct fitting *fitting = context;
	const struct layout *layout = fitting->layout;
	const size_t first = part * ROWS_FITTED_AT_ONCE;
	const size_t count = MIN(layout->table->rows.count - first, ROWS_FITTED_AT_ONCE);
	size_t *width = fitting->widths + worker * layout->columns.count;
	CLEANUP(buffer_free) struct buffer scratch = { 0 };

	vec_for_each(column, &layout->columns) {
		size_t widest = *width;

		array_for_each(row, layout->table->rows.items + first, column->width ? 0 : count) {
			size_t needed = width_for_row(layout, column, *row, &scratch);

			widest = MAX(widest, needed);
		}
		*width++ = widest;
	}
}

static void fit_columns(const struct layout *layout)
{
	const unsigned jobs = layout->table->tables->query->profile->options.jobs;
	const size_t count = layout->columns.count;
	AUTO_FREE size_t *widths = xcalloc(jobs * count, sizeof(*widths));

	vec_for_each(column, &layout->columns)
		if (column_shows_sums(column))
			fit_sums(layout, column);
	parallel_for(jobs,
		     (layout->table->rows.count + ROWS_FITTED_AT_ONCE - 1) / ROWS_FITTED_AT_ONCE,
		     fit_rows, &(struct fitting){ layout, widths });
	for (size_t i = 0; i < count; i++) {
		struct column *column = &layout->columns.items[i];
		size_t width = MAX(strlen(column->heading), least_width(layout, column->key));

		for (size_t worker = 0; worker < jobs; worker++)
			width = MAX(width, widths[worker * count + i]);
		column->width = column->width ?: (u32)width;
	}
}

/* NULL for a field that none of the table's events has. */
static const char *heading_of(const struct table *table, const struct key *key)
{
	const struct query_options *options = &table->tables->query->options;
	const struct key_type *type = key->type;

	if (type->format == &as_share && type->sum == SUM_PERIOD && options->children &&
	    !replaces_default(options->fields))
		return "Self";
	if (type->format != &as_trace_field)
		return type->heading;
	for (u32 i = 0; i < table->event_count; i++)
		if (key_trace_field(key, table->events[i]))
			return key_trace_field(key, table->events[i])->name;
	return NULL;
}

/* A process goes by the name of its first thread. */
static void name_processes(struct layout *layout, const struct key *key)
{
	struct tasks *tasks = layout->table->tables->query->profile->tasks;

	vec_for_each(row, &layout->table->rows) {
		u64 pid = (*row)->values[key->slot].number;

		map_put(&layout->process_names, pid,
			(void *)tasks_find(tasks, (s32)pid, (s32)pid)->name);
	}
}

void layout_init(struct layout *layout, const struct table *table, const struct report_style *style)
{
	const struct query *query = table->tables->query;

	*layout = (struct layout){ .table = table, .style = style };
	vec_for_each(key, &query->columns) {
		struct column column = { .key = *key, .heading = heading_of(table, *key) };

		if (layout->columns.count < style->widths.count)
			column.width = style->widths.items[layout->columns.count];
		if (column.heading)
			vec_push(&layout->columns, column);
		if ((*key)->type->format == &as_process)
			name_processes(layout, *key);
	}
	vec_for_each(column, &layout->columns) {
		bool is_level = style->hierarchy && !column_shows_sums(column);

		column->is_last = is_level || column == &vec_last(&layout->columns);
		if (is_level)
			vec_push(&layout->levels, column);
	}
	fit_columns(layout);
}

void layout_free(struct layout *layout)
{
	vec_free(&layout->columns);
	vec_free(&layout->levels);
	map_free(&layout->process_names);
}
