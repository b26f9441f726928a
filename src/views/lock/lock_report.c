#include "views/lock/lock_report.h"

#include "base/names.h"
#include "base/text.h"
#include "text/time_text.h"

#define NAME_WIDTH 20
#define COUNT_WIDTH 11
#define TIME_WIDTH 13

enum lock_figure {
	LOCK_ACQUIRED,
	LOCK_CONTENDED,
	LOCK_MEAN_WAIT,
	LOCK_TOTAL_WAIT,
	LOCK_LONGEST_WAIT,
	LOCK_SHORTEST_WAIT,
	LOCK_FIGURE_COUNT
};

static const char *const figure_names[] = { "acquired", "contended", "avg_wait", "wait_total",
					    "wait_max", "wait_min",  NULL };
static const char *const headings[] = { "acquired",   "contended", "avg wait",
					"total wait", "max wait",  "min wait" };

typedef VEC(enum lock_figure) figure_list;

/* Only an acquisition that had to wait leaves a record. */
static u64 figure_of(const struct lock_row *row, enum lock_figure figure)
{
	const struct wait_totals *totals = &row->totals;
	const u64 figures[] = { totals->count - row->unfinished,
				totals->count,
				mean_wait(totals),
				totals->time,
				totals->longest,
				totals->shortest };

	return figures[figure];
}

static struct error *parse_figures(const char *list, figure_list *figures)
{
	CLEANUP(arena_free) struct arena arena = { 0 };
	AUTO_FREE string_list words = { 0 };

	text_split(list ?: "", ',', &arena, &words);
	vec_for_each(word, &words) {
		if (!is_among(*word, figure_names))
			return error_new("'%s' is none of acquired, contended, avg_wait, "
					 "wait_total, wait_max and wait_min",
					 *word);
		vec_push(figures, name_index(*word, figure_names));
	}
	return NULL;
}

struct error *lock_report_check(const struct lock_report_style *style)
{
	AUTO_FREE figure_list figures = { 0 };

	TRY(error_wrap(parse_figures(style->key, &figures), "--key"));
	return error_wrap(parse_figures(style->fields, &figures), "--field");
}

static int compare_rows(const void *left_row, const void *right_row, void *context)
{
	const struct lock_row *left = left_row, *right = right_row;
	const struct lock_identity *a = &left->identity, *b = &right->identity;
	const figure_list *keys = context;

	vec_for_each(key, keys)
		if (figure_of(left, *key) != figure_of(right, *key))
			return COMPARE(figure_of(right, *key), figure_of(left, *key));
	return COMPARE(a->section, b->section) ?: COMPARE(a->id, b->id) ?: COMPARE(a->address, b->address);
}

static void print_row(const struct lock_row *row, const figure_list *columns, bool by_thread,
		      struct buffer *out)
{
	const struct lock_identity *identity = &row->identity;
	const size_t start = out->size;

	if (identity->name)
		buffer_name(out, identity->name, 0);
	else if (by_thread)
		buffer_printf(out, ":%d", identity->id);
	else
		buffer_printf(out, "%#" PRIx64, identity->address);
	buffer_pad(out, start, NAME_WIDTH);
	vec_for_each(column, columns) {
		if (*column <= LOCK_CONTENDED)
			buffer_unsigned(out, figure_of(row, *column), COUNT_WIDTH);
		else
			buffer_duration(out, figure_of(row, *column), 2, TIME_WIDTH);
	}
	buffer_char(out, '\n');
}

void lock_report_print(struct lock_table *table, const struct lock_report_style *style,
		       struct buffer *out)
{
	AUTO_FREE figure_list keys = { 0 }, columns = { 0 };
	size_t shown = 0;

	error_free(parse_figures(style->key ?: "acquired", &keys));
	error_free(parse_figures(style->fields, &columns));
	for (int figure = 0; !is_known(style->fields) && figure < LOCK_FIGURE_COUNT; figure++)
		vec_push(&columns, figure);
	vec_sort_with(&table->rows, compare_rows, &keys);
	if (!style->no_heading) {
		buffer_printf(out, "%*s", NAME_WIDTH, "Name");
		vec_for_each(column, &columns)
			buffer_printf(out, "%*s",
				      *column <= LOCK_CONTENDED ? COUNT_WIDTH : TIME_WIDTH,
				      headings[*column]);
		buffer_string(out, "\n\n");
	}
	vec_for_each(row, &table->rows)
		if (row->identity.section != SECTION_OTHER_WAITS &&
		    (!style->entries || shown++ < style->entries))
			print_row(row, &columns, style->by_thread, out);
}
