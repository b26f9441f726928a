#include "tui/report_view.h"

#include "tui/row_text.h"

static void remember_cursor(struct report_view *view)
{
	if (view->list.entries.count)
		view->cursor_identity = row_list_identity(&view->list, view->cursor.entry);
}

void report_view_update(struct report_view *view, enum report_change change)
{
	struct browser_source *source = view->session->source;
	const struct query_options *options = &source->query->options;
	struct row_list *list = &view->list;
	bool follows_row = view->cursor.entry || view->cursor.line ||
			   view->refreshes == view->session->refreshes;

	if (!list->whole || view->refreshes != view->session->refreshes)
		view->built_limit = MAX(options->percent_limit, options->graph.threshold);
	if (change == CHANGED_TABLE) {
		session_lock(view->session);
		row_list_set_table(list, &source->tables->all.items[view->table],
				   &source->report_style);
		session_unlock(view->session);
	} else if (change == CHANGED_ZOOM) {
		row_list_apply_zoom(list);
	} else {
		row_list_apply_folds(list);
	}
	view->refreshes = view->session->refreshes;

	size_t entry = follows_row ? row_list_find(list, view->cursor_identity) : 0;

	if (entry >= list->entries.count)
		view->cursor = (struct position){ 0 };
	else
		view->cursor =
			(struct position){ entry, MIN(view->cursor.line,
						      row_list_line_count(list, entry) - 1) };
	remember_cursor(view);
}

void report_view_free(struct report_view *view)
{
	row_list_free(&view->list);
	buffer_free(&view->thread_name);
}

static int first_row(const struct report_view *view)
{
	return view->hides_headings ? 1 : 2;
}

int report_view_page(const struct report_view *view)
{
	return MAX(window_status_row(&view->session->window) - first_row(view), 1);
}

void report_view_move(struct report_view *view, s64 distance)
{
	struct row_list *list = &view->list;

	if (!list->entries.count)
		return;
	/* Walking to an end would build the tree of every open row on the way. */
	if (distance == INT32_MIN)
		view->cursor = (struct position){ 0 };
	else if (distance == INT32_MAX)
		view->cursor = (struct position){ list->entries.count - 1, 0 };

	size_t moved = row_list_move(list, &view->cursor, distance);

	if (distance == 1 || distance == -1)
		view->height += (int)distance * (int)moved;
	else if (moved < (size_t)llabs(distance))
		view->height = distance > 0 ? report_view_page(view) : 0;
	remember_cursor(view);
}

static void add_zoom(struct report_view *view, struct buffer *text)
{
	struct zoom *zoom = &view->list.zoom;

	if (zoom->has_thread)
		buffer_printf(text, ", thread: %s", buffer_text(&view->thread_name));
	if (zoom->has_socket)
		buffer_printf(text, ", socket: %d", (s32)zoom->socket_number);
	if (zoom->dso || zoom->kernel) {
		buffer_string(text, ", file: ");
		buffer_name(text, zoom->dso ?: "the kernel's", 0);
	}
	if (zoom->text.size)
		buffer_printf(text, ", with: %s", buffer_text(&zoom->text));
	if (zoom->relative)
		buffer_string(text, ", relative");
	if (view->list.direction != CALLS_AS_QUERIED)
		buffer_string(text,
			      view->list.direction == CALLS_CALLERS ? ", callers" : ", callees");
}

/* Tables without samples are passed over. */
static void add_table_number(const struct report_view *view, struct buffer *text)
{
	const struct tables *tables = view->session->source->tables;
	size_t count = 0, number = 0;

	for (size_t i = 0; i < tables->all.count; i++) {
		count += i == view->table || table_total(&tables->all.items[i]).samples;
		number = i == view->table ? count : number;
	}
	if (count > 1)
		buffer_printf(text, "[%zu/%zu] ", number, count);
}

static void add_title(struct report_view *view, struct buffer *text)
{
	const struct browser_source *source = view->session->source;
	const struct table *table = &view->list.table;

	add_table_number(view, text);
	buffer_printf(text, "Samples: %" PRIu64 " of '", table_total(table).samples);
	for (u32 i = 0; i < table->event_count; i++) {
		buffer_string(text, i ? ", " : "");
		buffer_name(text, table->events[i]->name, 0);
	}
	buffer_char(text, '\'');
	vec_for_each(column, &source->query->fixed_columns) {
		buffer_printf(text, ", %s: ", column->label);
		buffer_name(text, column->value, 0);
	}
	add_zoom(view, text);
	if (source->live) {
		buffer_string(text, view->session->updates_have_ended ? ", ended"
				    : view->session->is_paused        ? ", paused"
								      : "");
		source->live->describe(source->live->context, text);
	} else {
		buffer_printf(text, ", event count: %" PRIu64, table_total(table).period);
	}
}

/* The first line to show. No room is left below the last line while others are hidden above. */
static struct position find_top(struct report_view *view, int page)
{
	struct position top = view->cursor, bottom = view->cursor;
	int height = MAX(MIN(view->height, page - 1), 0);
	int below = (int)row_list_move(&view->list, &bottom, page - 1 - height);

	view->height = (int)row_list_move(&view->list, &top, -(page - 1 - below));
	return top;
}

void report_view_draw(void *context)
{
	struct report_view *view = context;
	struct window *window = &view->session->window;
	struct row_list *list = &view->list;
	CLEANUP(buffer_free) struct buffer text = { 0 };
	int page = report_view_page(view);
	bool has_line = list->entries.count;
	struct position at = has_line ? find_top(view, page) : view->cursor;

	add_title(view, &text);
	window_draw_row(window, 0, buffer_text(&text), 0, ROW_BAR);
	text.size = 0;
	row_text_headings(list, &text);
	window_draw_row(window, 1, buffer_text(&text), view->scroll, ROW_PLAIN);
	for (int i = 0; i < page; i++) {
		text.size = 0;
		if (has_line)
			row_text_line(list, at, &text);
		else if (!i)
			buffer_string(&text,
				      list->whole->rows.count ? "  No row passes; Esc zooms out."
				      : view->session->source->live ? "  There are no samples yet."
								    : "  There are no samples.");
		window_draw_row(window, first_row(view) + i, buffer_text(&text),
				has_line ? view->scroll : 0,
				has_line && i == view->height ? ROW_SELECTED : ROW_PLAIN);
		has_line = has_line && i + 1 < page && row_list_move(list, &at, 1);
	}
}

void report_view_print(struct report_view *view, struct buffer *text)
{
	struct position at = { 0 };

	add_title(view, text);
	buffer_char(text, '\n');
	row_text_headings(&view->list, text);
	buffer_char(text, '\n');
	for (bool has_line = view->list.entries.count; has_line;
	     has_line = row_list_move(&view->list, &at, 1)) {
		row_text_line(&view->list, at, text);
		buffer_char(text, '\n');
	}
}
