/* `kwork report` and `kwork latency`: a row for each piece of work on each CPU. */
#include "base/names.h"
#include "base/text.h"
#include "text/time_text.h"
#include "views/kwork/works.h"

#define RULE_WIDTH 128
#define TIME_WIDTH 17

enum work_sort_key {
	BY_SUM, /* the total runtime, or the average delay */
	BY_MAX,
	BY_COUNT
};

struct work_row {
	struct named_span work; /* its first run */
	u64 count, total, longest, longest_start;
};

struct work_table {
	bool has_delays; /* in place of runtimes */
	VEC(enum work_sort_key) order;
	struct interner keys;
	VEC(struct work_row) rows; /* by the id of their key */
	u64 count, total, first_time, last_time;
	bool has_runs;
};

static struct error *parse_order(struct work_table *table, const char *text)
{
	const char *const *names = NAMES(table->has_delays ? "avg" : "runtime", "max", "count");
	CLEANUP(arena_free) struct arena arena = { 0 };
	AUTO_FREE string_list words = { 0 };

	text_split(text ?: "", ',', &arena, &words);
	vec_for_each(word, &words) {
		if (!is_among(*word, names))
			return error_new("--sort: '%s' is none of %s, max and count", *word,
					 names[0]);
		vec_push(&table->order, (enum work_sort_key)name_index(*word, names));
	}
	for (enum work_sort_key key = BY_SUM; key <= BY_COUNT; key++)
		vec_push(&table->order, key);
	return NULL;
}

static void take_work(void *context, const struct named_span *work)
{
	struct work_table *table = context;
	const u64 key[] = { work->kind, work->cpu, work->number, (uintptr_t)work->name };
	const u64 start = table->has_delays ? work->queued : work->start;
	const u64 length = (table->has_delays ? work->start : work->end) - start;

	table->has_runs = true;
	if (table->has_delays && !work->queued)
		return;

	struct work_row *row = vec_slot(&table->rows, interner_add(&table->keys, key, sizeof(key)));

	if (!row->count++)
		row->work = *work;
	if (length > row->longest || row->count == 1) {
		row->longest = length;
		row->longest_start = start;
	}
	row->total += length;
	table->total += length;
	table->first_time = table->count++ ? MIN(table->first_time, start) : start;
	table->last_time = MAX(table->last_time, work->end);
}

static u64 figure_of(const struct work_table *table, const struct work_row *row,
		     enum work_sort_key key)
{
	if (key == BY_SUM)
		return table->has_delays ? row->total / row->count : row->total;
	return key == BY_MAX ? row->longest : row->count;
}

static int compare_rows(const void *left_row, const void *right_row, void *context)
{
	const struct work_table *table = context;
	const struct work_row *left = left_row, *right = right_row;

	vec_for_each(key, &table->order) {
		int order = COMPARE(figure_of(table, right, *key), figure_of(table, left, *key));

		if (order)
			return order;
	}
	return COMPARE(left->work.start, right->work.start)
		       ?: COMPARE(left->work.cpu, right->work.cpu);
}

static void print_rule(struct buffer *out)
{
	buffer_char(out, ' ');
	buffer_repeat(out, '-', RULE_WIDTH);
	buffer_char(out, '\n');
}

static void print_heading(const struct work_table *table, struct buffer *out)
{
	const char *longest = table->has_delays ? "Max delay" : "Max runtime";
	AUTO_FREE char *start = xasprintf("%s start", longest), *end = xasprintf("%s end", longest);

	buffer_printf(out, "\n  %-*s | Cpu  | %-13s | Count     | %-13s | %-19s | %-19s |\n",
		      WORK_NAME_WIDTH, "Kwork Name",
		      table->has_delays ? "Avg delay" : "Total Runtime", longest, start, end);
	print_rule(out);
}

static void print_row(const struct work_table *table, const struct work_row *row,
		      struct buffer *out)
{
	buffer_string(out, "  ");
	work_print_name(&row->work, out);
	buffer_printf(out, " | %04u | %10.3f ms | %9" PRIu64 " | %10.3f ms | ", row->work.cpu,
		      in_milliseconds(row->total) / (table->has_delays ? (double)row->count : 1),
		      row->count, in_milliseconds(row->longest));
	buffer_seconds(out, row->longest_start, TIME_WIDTH);
	buffer_string(out, " s | ");
	buffer_seconds(out, row->longest_start + row->longest, TIME_WIDTH);
	buffer_string(out, " s |\n");
}

static void print_summary(const struct work_table *table, struct buffer *out)
{
	u64 period = table->last_time - table->first_time;

	buffer_printf(out,
		      "  Total count            : %9" PRIu64 "\n"
		      "  Total runtime   (msec) : %9.3f (%.3f%% load average)\n"
		      "  Total time span (msec) : %9.3f\n",
		      table->count, in_milliseconds(table->total),
		      period ? 100.0 * (double)table->total / (double)period : 0,
		      in_milliseconds(period));
	print_rule(out);
}

static struct error *print_table(struct profile *profile, const struct kwork_options *options,
				 bool has_delays, text_writer *write)
{
	CLEANUP(span_reader_free) struct span_reader *reader = NULL;
	CLEANUP(buffer_free) struct buffer out = { 0 };
	struct work_table table = { has_delays };
	struct error *error = parse_order(&table, options->sort)
				      ?: works_read(profile, options, take_work, &table, &reader);

	if (table.has_runs && !table.count)
		warnings_add(profile->warnings,
			     "%s: no run has a known delay; that needs a softirq's raise or a work "
			     "item's activation, which 'afar kwork record' records",
			     profile->recording->path);
	vec_sort_with(&table.rows, compare_rows, &table);
	print_heading(&table, &out);
	vec_for_each(row, &table.rows)
		print_row(&table, row, &out);
	print_rule(&out);
	if (options->summary)
		print_summary(&table, &out);
	buffer_char(&out, '\n');
	vec_free(&table.order);
	vec_free(&table.rows);
	interner_free(&table.keys);
	return error ?: write(&out);
}

struct error *kwork_print_runtimes(struct profile *profile, const struct kwork_options *options,
				   text_writer *write)
{
	return print_table(profile, options, false, write);
}

struct error *kwork_print_delays(struct profile *profile, const struct kwork_options *options,
				 text_writer *write)
{
	return print_table(profile, options, true, write);
}
