#include "tui/row_text.h"

#include "tui/window.h"
#include "views/report/report_graph.h"

#define LEVEL_INDENT 3
#define COLUMN_GAP "  "
#define CALL_FIGURE_WIDTH 7

static void trim_end(struct buffer *text, size_t start)
{
	while (text->size > start && text->data[text->size - 1] == ' ')
		text->size--;
}

void row_text_cell(const struct row_list *list, const struct key *key, const struct row *row,
		   struct buffer *text)
{
	struct column column = { .key = key, .width = UINT16_MAX, .is_last = true };
	CLEANUP(buffer_free) struct buffer cell = { 0 };

	vec_for_each(known, &list->layout.columns)
		if (known->key == key)
			column.width = known->width;
	print_cell(&list->layout, &column, row, &cell);
	trim_end(&cell, 0);
	buffer_string(text, buffer_text(&cell) + strspn(cell.data, " "));
}

/* The layout counts bytes, and the screen cells. */
static void add_cell(const struct row_list *list, const struct column *column,
		     const struct row *row, struct buffer *text)
{
	const struct key_type *type = column->key->type;
	size_t start = text->size;

	if (type->format == &as_share)
		buffer_char(text, (char)style_of_share(percent_of(row->sums[0][type->sum],
								  list->table.totals->period)));
	print_cell(&list->layout, column, row, text);
	trim_end(text, start);
	buffer_char(text, STYLE_PLAIN);
	if (!column->is_last) {
		text_pad(text, start, (int)column->width);
		buffer_string(text, COLUMN_GAP);
	}
}

void row_text_headings(const struct row_list *list, struct buffer *text)
{
	buffer_printf(text, "%c  ", STYLE_STRONG);
	vec_for_each(column, &list->layout.columns) {
		if (list->layout.levels.count && !column_shows_sums(column))
			continue;
		print_column_heading(column, text);
		buffer_string(text, COLUMN_GAP);
	}
	vec_for_each(column, &list->layout.levels) {
		buffer_string(text, column == list->layout.levels.items ? "" : " / ");
		buffer_name(text, (*column)->heading + strspn((*column)->heading, " "), 0);
	}
	trim_end(text, 0);
}

static const char *fold_mark(bool can_fold, bool is_open)
{
	return !can_fold ? "  " : is_open ? "- " : "+ ";
}

static void add_row(struct row_list *list, size_t index, struct buffer *text)
{
	const struct outline_entry *entry = &list->entries.items[index].outline;

	buffer_repeat(text, ' ', (size_t)entry->level * LEVEL_INDENT);
	buffer_string(text,
		      fold_mark(row_list_can_fold(list, index), row_list_is_open(list, index)));
	vec_for_each(column, &list->layout.columns)
		if (!list->layout.levels.count || column_shows_sums(column))
			add_cell(list, column, entry->row, text);
	if (list->layout.levels.count)
		row_text_cell(list, list->layout.levels.items[entry->level]->key, entry->row, text);
}

static void add_call_figure(const struct row_list *list, const struct call_tree *tree,
			    const struct call_node *node, struct buffer *text)
{
	const struct graph_options *graph = &list->table.tables->query->options.graph;
	const struct call_node *parent = &tree->nodes.items[node->parent];
	u64 whole = graph->style == GRAPH_FRACTAL ? parent->total.period - parent->own.period
						  : list->table.totals->period;
	double share = percent_of(node->total.period, whole);

	buffer_char(text, (char)style_of_share(share));
	if (graph->value == GRAPH_PERCENT)
		print_percent(share, CALL_FIGURE_WIDTH, false, text);
	else
		buffer_unsigned(text,
				graph->value == GRAPH_PERIOD ? node->total.period
							     : node->total.samples,
				CALL_FIGURE_WIDTH);
	buffer_char(text, STYLE_PLAIN);
}

static void add_call(struct row_list *list, struct position at, const struct call_line *call,
		     struct buffer *text)
{
	const struct list_entry *entry = &list->entries.items[at.entry];
	const struct call_tree *tree = &entry->expanded->tree;
	size_t start = text->size;

	buffer_repeat(text, ' ', ((size_t)entry->outline.level + call->depth + 1) * LEVEL_INDENT);
	buffer_string(text, fold_mark(call->can_fold, call->is_open));
	add_call_figure(list, tree, &tree->nodes.items[call->node], text);
	if (call->index) {
		int width = text_width(text->data + start, text->size - start);

		text->size = start;
		buffer_repeat(text, ' ', (size_t)width);
	}
	buffer_char(text, ' ');
	print_call_label(row_list_frame_key(list, at), list->table.tables->query->options.graph.key,
			 text);
}

void row_text_line(struct row_list *list, struct position at, struct buffer *text)
{
	const struct call_line *call = row_list_call(list, at);

	if (call)
		add_call(list, at, call, text);
	else
		add_row(list, at.entry, text);
}
