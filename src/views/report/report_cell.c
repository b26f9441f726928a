#include "views/report/report_cell.h"

#include "base/parallel.h"

#define SHARE_WIDTH 8
#define TOTAL_WIDTH 12
#define ADDRESS_WIDTH 18
#define TIME_WIDTH 12
#define NANOSECOND_TIME_WIDTH 16
#define PID_WIDTH 7
/* Room that a row without a symbol takes in the columns of its file and its symbol. */
#define UNRESOLVED_DSO_WIDTH 16
#define UNRESOLVED_SYMBOL_WIDTH 22
#define LONGEST_TRACE_FIELD_WIDTH 256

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

/* "%#.*x": zero has no prefix. */
static void print_address(u64 address, int digits, struct buffer *out)
{
	if (address)
		buffer_string(out, "0x");

	size_t start = out->size;

	buffer_hex(out, address, digits);
	for (size_t i = start; out->data[i] == ' '; i++)
		out->data[i] = '0';
}

/* For -v: where the function starts, and a letter for the kind of its DSO. */
static void print_origin(const struct frame_key *frame, struct buffer *out)
{
	static const char letters[] = {
		[DSO_FILE] = 'd',          [DSO_VDSO] = 'd',   [DSO_ANONYMOUS] = '!',
		[DSO_JIT] = 'j',           [DSO_KERNEL] = 'k', [DSO_KERNEL_MODULE] = 'K',
		[DSO_KERNEL_SYMBOL] = 'k',
	};
	size_t start = out->size;

	print_address(frame->function ? frame->start : frame->offset, 0, out);
	buffer_pad(out, start, -ADDRESS_WIDTH);
	buffer_char(out, ' ');
	buffer_char(out, frame->function ? letters[frame->dso_kind] : (char)'!');
	buffer_char(out, ' ');
}

static void print_function(const struct frame_key *frame, bool with_offset, struct buffer *out)
{
	static const char *const modes[MISC_CPU_MODE + 1] = {
		[CPU_MODE_KERNEL] = "[k] ",
		[CPU_MODE_USER] = "[.] ",
		[CPU_MODE_GUEST_KERNEL] = "[g] ",
		[CPU_MODE_GUEST_USER] = "[u] ",
	};

	buffer_string(out, modes[frame->mode & MISC_CPU_MODE] ?: "[H] ");
	if (!frame->function) {
		print_address(frame->offset, 16, out);
		return;
	}
	buffer_name(out, frame->function, 0);
	if (with_offset) {
		buffer_string(out, "+0x");
		buffer_hex(out, frame->offset - frame->start, 0);
	}
}

static void print_line(const struct frame_key *frame, struct buffer *out)
{
	if (frame->file) {
		buffer_name(out, frame->file, 0);
		buffer_char(out, ':');
		buffer_unsigned(out, frame->line, 0);
	} else if (frame->function) {
		buffer_name(out, frame->function, 0);
		buffer_char(out, '+');
		buffer_unsigned(out, frame->offset - frame->start, 0);
	} else if (frame->dso) {
		buffer_name(out, frame->dso, 0);
		buffer_char(out, '[');
		buffer_hex(out, frame->offset, 0);
		buffer_char(out, ']');
	} else {
		buffer_string(out, "??:0");
	}
}

static void print_frame_key(const struct layout *layout, enum cell_kind kind,
			    const struct frame_key *frame, struct buffer *out)
{
	switch (kind) {
	case VALUE_DSO:
		buffer_name(out, frame->dso ?: "[unknown]", 0);
		break;
	case VALUE_FUNCTION:
	case VALUE_FUNCTION_OFFSET:
		if (layout->style->verbose)
			print_origin(frame, out);
		print_function(frame, kind == VALUE_FUNCTION_OFFSET, out);
		break;
	case VALUE_FUNCTION_SIZE:
		if (frame->size)
			buffer_unsigned(out, frame->size, 0);
		else
			buffer_string(out, "unknown");
		break;
	case VALUE_LINE:
		print_line(frame, out);
		break;
	default:
		buffer_name(out, frame->file ?: "", 0);
	}
}

static void print_task(s32 id, const char *name, struct buffer *out)
{
	buffer_signed(out, id, PID_WIDTH);
	buffer_char(out, ':');
	buffer_name(out, name, 0);
}

static void print_time(u64 time, bool nanoseconds, struct buffer *out)
{
	u64 fraction = time % NS_PER_SECOND;

	buffer_unsigned(out, time / NS_PER_SECOND, 0);
	buffer_char(out, '.');
	buffer_zero_padded(out, nanoseconds ? fraction : fraction / 1000, nanoseconds ? 9 : 6);
}

static void print_page_size(u64 size, struct buffer *out)
{
	const char *unit = "BKMG";

	if (!size) {
		buffer_string(out, "N/A");
		return;
	}
	for (; size >= KIB && unit[1]; unit++)
		size /= KIB;
	buffer_unsigned(out, size, 0);
	buffer_char(out, *unit);
}

static void print_value(const struct layout *layout, const struct key *key, const struct row *row,
			struct buffer *out)
{
	union stack_label value = row->values[key->slot];

	switch (key->type->kind) {
	case VALUE_TASK:
		print_task(value.task->tid, value.task->name, out);
		break;
	case VALUE_PROCESS:
		print_task((s32)value.number, map_get(&layout->process_names, value.number), out);
		break;
	case VALUE_CPU:
		if (value.number == NO_CPU)
			buffer_string(out, "-001");
		else
			buffer_zero_padded(out, value.number, 3);
		break;
	case VALUE_TIME:
		print_time(value.number, layout->style->nanoseconds, out);
		break;
	case VALUE_ADDRESS:
		print_address(value.number, 0, out);
		break;
	case VALUE_NUMBER:
		buffer_unsigned(out, value.number, 0);
		break;
	case VALUE_NUMBER_PER_SAMPLE:
		buffer_unsigned(out, value.number * row->sums[0][SUM_SAMPLES], 0);
		break;
	case VALUE_PAGE_SIZE:
		print_page_size(value.number, out);
		break;
	case VALUE_CYCLES:
		if (value.number)
			buffer_unsigned(out, value.number, 0);
		else
			buffer_char(out, '-');
		break;
	default:
		buffer_name(out, value.name, 0);
	}
}

/* At its natural width. */
static void print_content(const struct layout *layout, const struct key *key, const struct row *row,
			  struct buffer *out)
{
	if (key_facets(key))
		print_frame_key(layout, key->type->kind, row_frame_key(layout->table, row, key),
				out);
	else
		print_value(layout, key, row, out);
}

static bool shows_function(const struct key *key)
{
	return key->type->kind == VALUE_FUNCTION || key->type->kind == VALUE_FUNCTION_OFFSET;
}

static bool is_marked_inlined(const struct layout *layout, const struct key *key,
			      const struct row *row)
{
	return shows_function(key) && row_frame_key(layout->table, row, key)->is_inlined;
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

		if (type->kind == VALUE_SHARE) {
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

/* As buffer_pad() takes it. The long kinds are not padded at the end of a line. */
static int padded_width(const struct column *column)
{
	switch (column->key->type->kind) {
	case VALUE_FUNCTION_SIZE:
	case VALUE_TRACE_FIELD:
		return (int)column->width;
	case VALUE_FUNCTION:
	case VALUE_FUNCTION_OFFSET:
	case VALUE_LINE:
	case VALUE_FILE:
	case VALUE_TRACE:
	case VALUE_TIME:
		return column->is_last ? 0 : -(int)column->width;
	default:
		return -(int)column->width;
	}
}

void print_cell(const struct layout *layout, const struct column *column, const struct row *row,
		struct buffer *out)
{
	size_t start = out->size;

	if (column_shows_sums(column)) {
		print_sums(layout, column, row, out);
		return;
	}
	print_content(layout, column->key, row, out);
	/* The start of an address would be another address. */
	if (!shows_function(column->key) ||
	    row_frame_key(layout->table, row, column->key)->function)
		cut_to(out, start, column->width);
	if (is_marked_inlined(layout, column->key, row))
		buffer_string(out, inlined_mark);
	replace_separator(out, start, layout->style->separator);
	buffer_pad(out, start, padded_width(column));
}

void print_column_heading(const struct column *column, struct buffer *out)
{
	bool to_the_right =
		column_shows_sums(column) || column->key->type->kind == VALUE_TRACE_FIELD;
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
	print_content(layout, key, row, scratch);
	if (!column->is_last && is_marked_inlined(layout, key, row))
		buffer_string(scratch, inlined_mark);

	if (shows_function(key) && !row_frame_key(layout->table, row, key)->function)
		least = UNRESOLVED_SYMBOL_WIDTH;
	else if (key->type->kind == VALUE_DSO && query->row_facets & FACET_FUNCTION &&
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
	switch (key->type->kind) {
	case VALUE_TIME:
		return layout->style->nanoseconds ? NANOSECOND_TIME_WIDTH : TIME_WIDTH;
	case VALUE_ADDRESS:
		return ADDRESS_WIDTH;
	case VALUE_NUMBER:
	case VALUE_NUMBER_PER_SAMPLE:
		return TOTAL_WIDTH;
	default:
		return 0;
	}
}

static void fit_sums(const struct layout *layout, struct column *column)
{
	u32 usual = column->key->type->kind == VALUE_SHARE ? SHARE_WIDTH : TOTAL_WIDTH;

	column->sum_width = column->width ?: MAX(usual, (u32)strlen(column->heading));
	column->width =
		MAX(column->sum_width * layout->table->event_count, (u32)strlen(column->heading));
}

static void fit_column(void *context, size_t index, unsigned worker UNUSED)
{
	const struct layout *layout = context;
	struct column *column = &layout->columns.items[index];
	CLEANUP(buffer_free) struct buffer scratch = { 0 };

	if (column_shows_sums(column))
		fit_sums(layout, column);
	if (column->width)
		return;

	size_t width = MAX(strlen(column->heading), least_width(layout, column->key));

	vec_for_each(row, &layout->table->rows) {
		size_t needed = width_for_row(layout, column, *row, &scratch);

		width = MAX(width, needed);
	}
	column->width = (u32)width;
}

/* NULL for a field that none of the table's events has. */
static const char *heading_of(const struct table *table, const struct key *key)
{
	const struct query_options *options = &table->tables->query->options;
	const struct key_type *type = key->type;

	if (type->kind == VALUE_SHARE && type->sum == SUM_PERIOD && options->children &&
	    !replaces_default(options->fields))
		return "Self";
	if (type->kind != VALUE_TRACE_FIELD)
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
		if ((*key)->type->kind == VALUE_PROCESS)
			name_processes(layout, *key);
	}
	vec_for_each(column, &layout->columns)
		column->is_last = column == &vec_last(&layout->columns) ||
				  (style->hierarchy && !column_shows_sums(column));
	parallel_for(query->profile->options.jobs, layout->columns.count, fit_column, layout);
}

void layout_free(struct layout *layout)
{
	vec_free(&layout->columns);
	map_free(&layout->process_names);
}
