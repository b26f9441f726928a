#include "views/report/report.h"

#include "base/parallel.h"
#include "profile/trigger_text.h"
#include "profile/wall_clock.h"
#include "text/time_text.h"
#include "views/report/outline.h"
#include "views/report/report_graph.h"

#define LEVEL_INDENT 3
/* One thread formats this many rows at a time, or fewer where they have call graphs. */
#define ROWS_IN_PIECE 1024
#define CHAINS_IN_PIECE 4096
/* One chain can hold many stacks, so a graph with few can still be large. */
#define CHAINS_LIKE_ONE_GRAPH 256
/* So many can wait for a slower one before them, while their threads go on. */
#define WAITING_PIECES 8
/* Each has room for the largest call tree that it has built. */
#define MOST_THREADS 12

struct row_worker {
	struct graph_printer graph;
	struct buffer text;
	struct table_printer *printer;
	size_t piece; /* that `text` is of */
};

struct table_printer {
	struct layout layout;
	struct outline outline;
	VEC(size_t) piece_ends;
	struct row_worker **workers;

	text_writer *write;
	pthread_mutex_t lock;
	pthread_cond_t turn_changed;
	size_t turn;                           /* the piece that is written next */
	struct buffer waiting[WAITING_PIECES]; /* a ring; no piece is empty */
	struct error *error;
};

static const char *separator_of(const struct layout *layout)
{
	return layout->style->separator ?: "  ";
}

/* What a hierarchy's deepest rows are indented by. */
static size_t full_indent(const struct layout *layout)
{
	return layout->style->separator ? 0 : (layout->levels.count - 1) * LEVEL_INDENT;
}

static void print_sample_count(u64 count, struct buffer *out)
{
	const char *unit = " KMG";
	u64 divisor = 1;

	for (; count > divisor * 1000 && unit[1]; unit++)
		divisor *= 1000;
	buffer_unsigned(out, count / divisor, 0);
	buffer_char(out, *unit);
}

static void print_event_names(const struct table *table, struct buffer *out)
{
	if (table->is_recorded_group) {
		buffer_name(out, table->events[0]->leader->group_name ?: "anon group", 0);
		buffer_string(out, " { ");
	}
	for (u32 i = 0; i < table->event_count; i++) {
		buffer_string(out, i ? ", " : "");
		buffer_name(out, table->events[i]->name, 0);
	}
	if (table->is_recorded_group)
		buffer_string(out, " }");
}

static void print_totals(const struct table *table, struct buffer *out)
{
	const char *slices = table->tables->query->profile->options.filter.time;
	const struct query_options *options = &table->tables->query->options;
	struct weight total = table_total(table);

	buffer_string(out, "# Samples: ");
	print_sample_count(total.samples, out);
	buffer_string(out, table->is_group || table->events[0]->group_size > 1 ? " of events '"
									       : " of event '");
	print_event_names(table, out);
	buffer_char(out, '\'');
	if (slices)
		buffer_printf(out, " (time slices: %s)", slices);
	if (!options->by_weight) {
		buffer_printf(out, "\n# Event count (approx.): %" PRIu64 "\n#\n", total.period);
		return;
	}
	buffer_printf(out, "\n# Total weight : %" PRIu64 "\n# Sort order   : ", total.period);
	buffer_name(out, replaces_default(options->sort) ? options->sort : options->default_keys,
		    0);
	buffer_string(out, "\n#\n");
}

static void print_list_headings(const struct layout *layout, struct buffer *out)
{
	buffer_string(out, "# ");
	vec_for_each(column, &layout->columns) {
		print_column_heading(column, out);
		buffer_string(out, column->is_last ? "" : separator_of(layout));
	}
	buffer_char(out, '\n');
	if (layout->style->separator)
		return;
	buffer_string(out, "# ");
	vec_for_each(column, &layout->columns) {
		buffer_repeat(out, '.', column->width);
		buffer_string(out, column->is_last ? "" : "  ");
	}
	buffer_string(out, "\n#\n");
}

static void print_hierarchy_headings(const struct layout *layout, struct buffer *out)
{
	const char *separator = separator_of(layout);
	size_t start = out->size + strlen("# "), keys_width = 0;

	buffer_string(out, "# ");
	buffer_repeat(out, ' ', full_indent(layout));
	vec_for_each(column, &layout->columns) {
		if (column_shows_sums(column)) {
			print_column_heading(column, out);
			buffer_string(out, separator);
		}
	}

	size_t sums_width = out->size - start;

	for (size_t i = 0; i < layout->levels.count; i++) {
		const struct column *column = layout->levels.items[i];

		buffer_string(out, i ? " / " : "");
		buffer_name(out, column->heading + strspn(column->heading, " "), 0);
		keys_width = MAX(keys_width, i * LEVEL_INDENT + column->width);
	}
	buffer_string(out, "\n# ");
	buffer_repeat(out, '.', sums_width - MIN(sums_width, strlen(separator)));
	buffer_string(out, separator);
	buffer_repeat(out, '.', keys_width);
	buffer_string(out, "\n#\n");
}

static void print_cells(const struct layout *layout, const struct row *row, bool only_sums,
			struct buffer *out)
{
	const char *before = layout->style->separator ? "" : "  ";

	vec_for_each(column, &layout->columns) {
		if (only_sums && !column_shows_sums(column))
			continue;
		buffer_string(out, before);
		print_cell(layout, column, row, out);
		before = separator_of(layout);
	}
}

static void print_nested_row(const struct layout *layout, const struct outline_entry *entry,
			     struct buffer *out)
{
	buffer_repeat(out, ' ', (size_t)entry->level * LEVEL_INDENT);
	print_cells(layout, entry->row, true, out);
	buffer_repeat(out, ' ', full_indent(layout));
	buffer_string(out, separator_of(layout));

	size_t start = out->size;

	print_cell(layout, layout->levels.items[entry->level], entry->row, out);

	size_t blank = strspn(buffer_text(out) + start, " ");

	out->size -= blank;
	memmove(out->data + start, out->data + start + blank, out->size - start);
	if (entry->hides_all_below) {
		buffer_char(out, '\n');
		buffer_repeat(out, ' ', ((size_t)entry->level + 1) * LEVEL_INDENT + 4);
		buffer_printf(out, "no entry >= %.2f%%",
			      layout->table->tables->query->options.percent_limit);
	}
}

static void print_entry(const struct table_printer *printer, const struct outline_entry *entry,
			struct row_worker *worker)
{
	if (printer->layout.levels.count)
		print_nested_row(&printer->layout, entry, &worker->text);
	else
		print_cells(&printer->layout, entry->row, false, &worker->text);
	buffer_char(&worker->text, '\n');
	if (entry->row->chains)
		print_graph(&worker->graph, printer->layout.table, entry->row, &worker->text);
}

static struct buffer *place_of(struct table_printer *printer, size_t piece)
{
	return &printer->waiting[piece % WAITING_PIECES];
}

/* Takes the text, and leaves an empty buffer for it. */
static void write_in_turn(struct table_printer *printer, size_t piece, struct buffer *text)
{
	GUARD(&printer->lock);
	while (piece - printer->turn >= WAITING_PIECES)
		pthread_cond_wait(&printer->turn_changed, &printer->lock);

	struct buffer empty = *place_of(printer, piece);

	*place_of(printer, piece) = *text;
	*text = empty;
	for (struct buffer *next; (next = place_of(printer, printer->turn))->size;
	     printer->turn++) {
		if (!printer->error)
			printer->error = printer->write(next);
		next->size = 0;
	}
	pthread_cond_broadcast(&printer->turn_changed);
}

/* Writes the start of a piece, once all before it are written. */
static void flush_worker(void *context)
{
	struct row_worker *worker = context;
	struct table_printer *printer = worker->printer;

	GUARD(&printer->lock);
	while (worker->piece != printer->turn)
		pthread_cond_wait(&printer->turn_changed, &printer->lock);
	if (!printer->error)
		printer->error = printer->write(&worker->text);
	worker->text.size = 0;
}

static void print_piece(void *context, size_t piece, unsigned worker_index)
{
	struct table_printer *printer = context;
	struct row_worker *worker = printer->workers[worker_index];
	const size_t *ends = printer->piece_ends.items;

	worker->printer = printer;
	worker->piece = piece;
	for (size_t i = piece ? ends[piece - 1] : 0; i < ends[piece]; i++)
		print_entry(printer, &printer->outline.entries.items[i], worker);
	write_in_turn(printer, piece, &worker->text);
}

static void cut_into_pieces(struct table_printer *printer)
{
	size_t count = printer->outline.entries.count, rows = 0, chains = 0;

	for (size_t i = 0; i < count; i++) {
		const struct row *row = printer->outline.entries.items[i].row;

		chains += row->chains ? row->chain_count + CHAINS_LIKE_ONE_GRAPH : 0;
		if (++rows == ROWS_IN_PIECE || chains >= CHAINS_IN_PIECE || i + 1 == count) {
			vec_push(&printer->piece_ends, i + 1);
			rows = chains = 0;
		}
	}
}

static struct error *print_table(const struct table *table, const struct report_style *style,
				 struct row_worker **workers, text_writer *write)
{
	struct table_printer printer = { .workers = workers,
					 .write = write,
					 .lock = PTHREAD_MUTEX_INITIALIZER,
					 .turn_changed = PTHREAD_COND_INITIALIZER };
	struct buffer *text = &workers[0]->text;

	layout_init(&printer.layout, table, style);
	outline_build(&printer.outline, &printer.layout);
	if (style->most_rows && printer.outline.entries.count > style->most_rows)
		printer.outline.entries.count = style->most_rows;
	cut_into_pieces(&printer);
	if (!style->quiet) {
		print_totals(table, text);
		if (printer.layout.levels.count)
			print_hierarchy_headings(&printer.layout, text);
		else
			print_list_headings(&printer.layout, text);
	}
	printer.error = write(text);
	parallel_for(MIN(table->tables->query->profile->options.jobs, MOST_THREADS),
		     printer.piece_ends.count, print_piece, &printer);
	buffer_string(text, "\n\n");

	for (size_t i = 0; i < WAITING_PIECES; i++)
		buffer_free(&printer.waiting[i]);
	layout_free(&printer.layout);
	outline_free(&printer.outline);
	vec_free(&printer.piece_ends);
	return printer.error;
}

/* A slow call or a delay comes with the options that leave only its samples. */
static void print_triggers(const struct profile *profile, struct buffer *out)
{
	const struct recording *recording = profile->recording;
	struct wall_clock clock;
	const bool has_clock =
		succeeded(wall_clock_of(recording, profile->options.filter.utc, &clock));
	struct attachment_walk walk = { 0 };

	for (struct trigger_mark mark; trigger_marks_next(&recording->attachments, &walk, &mark);) {
		buffer_string(out, "# Trigger: ");
		buffer_trigger(out, &mark);
		buffer_string(out, ", at ");
		buffer_seconds(out, mark.time, 0);
		if (has_clock) {
			buffer_string(out, " (");
			buffer_time_of_day(out, &clock, mark.time, false,
					   &(struct calendar_cache){ 0 });
			buffer_char(out, ')');
		}
		if (mark.start < mark.time) {
			buffer_printf(out, "\n#   to see it alone: --tid %d --time ", mark.tid);
			buffer_seconds(out, mark.start, 0);
			buffer_char(out, ',');
			buffer_seconds(out, mark.time + NS_PER_MICROSECOND - 1, 0);
		}
		buffer_char(out, '\n');
	}
}

static void print_preamble(const struct query *query, struct buffer *out)
{
	const struct record_counts *counts = &query->profile->recording->counts;

	vec_for_each(column, &query->fixed_columns) {
		buffer_printf(out, "# %s: ", column->label);
		buffer_name(out, column->value, 0);
		buffer_char(out, '\n');
	}
	print_triggers(query->profile, out);
	/* Both kinds of record can tell of the same loss. */
	buffer_printf(out, "#\n# Total Lost Samples: %" PRIu64 "\n#\n",
		      MAX(counts->lost_samples, counts->lost_records));
}

struct error *report_print(const struct tables *tables, const struct report_style *style,
			   text_writer *write)
{
	unsigned jobs = tables->query->profile->options.jobs;
	struct row_worker *workers[MAX_JOBS] = { NEW(struct row_worker) };
	struct error *error = NULL;

	for (unsigned i = 0; i < jobs; i++) {
		workers[i] = workers[i] ?: NEW(struct row_worker);
		workers[i]->graph = (struct graph_printer){ style, flush_worker, workers[i] };
	}
	if (!style->quiet)
		print_preamble(tables->query, &workers[0]->text);
	vec_for_each(table, &tables->all)
		if (!error && (table_total(table).samples || tables->query->options.keeps_empty))
			error = print_table(table, style, workers, write);
	if (!error)
		error = write(&workers[0]->text);

	for (unsigned i = 0; i < jobs; i++) {
		graph_printer_free(&workers[i]->graph);
		buffer_free(&workers[i]->text);
		free(workers[i]);
	}
	return error;
}
