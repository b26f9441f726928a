/* The keys of the browser of report and top. */
#include "tui/errands.h"
#include "tui/report_view.h"
#include "tui/row_text.h"
#include "views/dump/header.h"

#define HINTS "? help  + expand  a annotate  / search  d t zoom  Enter menu  q quit"

static const char help[] = "Arrows, PgUp, PgDn, Space, Home, End   move and scroll\n"
			   "Enter m        what can be done with this line\n"
			   "+ e            expand or collapse: one level, or all below\n"
			   "E C c          expand all; collapse all; collapse this row\n"
			   "< >            show only callers, or only callees\n"
			   "a              annotate this function\n"
			   "/              only symbols that hold a text\n"
			   "d t k          zoom into this file, this thread, the kernel; or out\n"
			   "S Esc          zoom into this socket, or out; leave one zoom\n"
			   "F              shares of all samples, or of the rows shown\n"
			   "Tab Shift-Tab  the next event, or the one before\n"
			   "0-9            order a group by that event\n"
			   "L              hide what is below a share\n"
			   "H V            headings; symbols' addresses\n"
			   "i w            the recorded machine; warnings\n"
			   "P              write the lines to perf.hist.N\n"
			   "f z            in top: pause; forget or keep older samples\n"
			   "r s q          run a script on the samples; another recording; quit";

static struct window *window_of(const struct report_view *view)
{
	return &view->session->window;
}

static const struct row *selected_row(const struct report_view *view)
{
	return view->list.entries.items[view->cursor.entry].outline.row;
}

/* Above the last level of a hierarchy, a row has only the values of the levels so far. */
static bool tells(const struct report_view *view, const struct key *key)
{
	const struct row_list *list = &view->list;

	for (size_t i = list->entries.items[view->cursor.entry].outline.level + 1;
	     i < list->layout.levels.count; i++)
		if (list->layout.levels.items[i]->key == key)
			return false;
	return true;
}

static const struct key *find_key(const struct report_view *view, const struct key_format *format)
{
	vec_for_each(key, &view->session->source->query->keys)
		if ((*key)->type->format == format && tells(view, *key))
			return *key;
	return NULL;
}

static const struct key *thread_key(const struct report_view *view)
{
	return find_key(view, &as_task) ?: find_key(view, &as_comm) ?: find_key(view, &as_process);
}

/* NULL unless the line tells those facets apart. */
static const struct frame_key *selected_frame_key(struct report_view *view, unsigned facets)
{
	bool is_told = view->cursor.line;

	vec_for_each(key, &view->session->source->query->keys)
		is_told |= !key_has_slot(*key) && key_facets(*key) & facets && tells(view, *key);
	return is_told ? row_list_frame_key(&view->list, view->cursor) : NULL;
}

static const char *selected_dso(struct report_view *view)
{
	unsigned facets = FACET_DSO | FACET_FUNCTION | FACET_OFFSET;
	const struct frame_key *frame = selected_frame_key(view, facets);

	return frame && view->session->source->query->row_facets & facets ? frame->dso : NULL;
}

static bool find_function(struct session *session, const struct frame_key *frame,
			  struct hot_function *function)
{
	session_lock(session);

	bool is_found = hot_functions_find_frame_key(session->source->functions, frame, function);

	session_unlock(session);
	return is_found;
}

static void annotate_selected(struct report_view *view)
{
	const struct frame_key *frame = selected_frame_key(view, FACET_FUNCTION | FACET_OFFSET);
	const struct table *table = &view->list.table;
	u32 first = table->events[0]->index, last = table->events[table->event_count - 1]->index;
	struct hot_function function;

	if (frame && frame->is_inlined)
		window_say(window_of(view),
			   "That was inlined; annotate the function that holds it");
	else if (!frame || !find_function(view->session, frame, &function))
		window_say(window_of(view), "This line names no function");
	else
		browse_function(view->session,
				(struct function_choice){ function.dso, function.symbol, first,
							  last - first + 1 });
}

static void zoom_to_thread(struct report_view *view)
{
	struct zoom *zoom = &view->list.zoom;
	const struct key *key = thread_key(view);

	if (zoom->has_thread) {
		zoom->has_thread = false;
	} else if (key) {
		zoom->has_thread = true;
		zoom->thread_slot = key->slot;
		zoom->thread = row_list_value(&view->list, selected_row(view), key->slot);
		view->thread_name.size = 0;
		row_text_cell(&view->list, key, selected_row(view), &view->thread_name);
	} else {
		window_say(window_of(view), "This line names no thread; add comm or pid to --sort");
	}
	report_view_update(view, CHANGED_ZOOM);
}

static void zoom_to_socket(struct report_view *view)
{
	struct zoom *zoom = &view->list.zoom;
	const struct key *key = NULL;

	vec_for_each(each, &view->session->source->query->keys)
		if (!strcmp((*each)->type->name, "socket") && tells(view, *each))
			key = *each;
	if (zoom->has_socket) {
		zoom->has_socket = false;
	} else if (key) {
		zoom->has_socket = true;
		zoom->socket_slot = key->slot;
		zoom->socket = row_list_value(&view->list, selected_row(view), key->slot);
		zoom->socket_number = (u32)selected_row(view)->values[key->slot].number;
	} else {
		window_say(window_of(view), "This line names no socket; add socket to --sort");
	}
	report_view_update(view, CHANGED_ZOOM);
}

static void run_script(struct report_view *view)
{
	const struct frame_key *frame = selected_frame_key(view, FACET_FUNCTION | FACET_OFFSET);
	const struct key *task = find_key(view, &as_task), *comm = find_key(view, &as_comm);
	const union stack_label *values = selected_row(view)->values;

	errand_run_script(
		view->session,
		(struct script_subject){ frame && !frame->is_inlined ? frame->function : NULL,
					 comm ? values[comm->slot].name : NULL,
					 task ? values[task->slot].task : NULL });
}

static void zoom_to_dso(struct report_view *view)
{
	struct zoom *zoom = &view->list.zoom;
	const char *dso = zoom->dso ? NULL : selected_dso(view);

	if (!zoom->dso && !dso)
		window_say(window_of(view), "This line names no file");
	free(zoom->dso);
	zoom->dso = dso ? xstrdup(dso) : NULL;
	report_view_update(view, CHANGED_ZOOM);
}

static void zoom_to_kernel(struct report_view *view)
{
	if (view->session->source->query->row_facets & (FACET_FUNCTION | FACET_OFFSET))
		view->list.zoom.kernel ^= true;
	else
		window_say(window_of(view), "Add sym to --sort, or use d on the kernel's row");
	report_view_update(view, CHANGED_ZOOM);
}

/* The narrowest zoom goes first. */
static void zoom_out(struct report_view *view)
{
	struct zoom *zoom = &view->list.zoom;

	if (zoom->text.size) {
		zoom->text.size = 0;
	} else if (zoom->dso || zoom->kernel) {
		free(zoom->dso);
		zoom->dso = NULL;
		zoom->kernel = false;
	} else if (zoom->has_thread) {
		zoom->has_thread = false;
	} else if (zoom->has_socket) {
		zoom->has_socket = false;
	} else {
		window_say(window_of(view), "There is no zoom to leave; q quits");
	}
	report_view_update(view, CHANGED_ZOOM);
}

static void ask_for_text(struct report_view *view)
{
	CLEANUP(buffer_free) struct buffer text = { 0 };

	if (dialog_ask(window_of(view), "Show symbols with", &text)) {
		view->list.zoom.text.size = 0;
		buffer_add(&view->list.zoom.text, text.data, text.size);
		report_view_update(view, CHANGED_ZOOM);
	}
}

static void ask_for_limit(struct report_view *view)
{
	struct browser_source *source = view->session->source;
	struct query_options *options = &source->query->options;
	CLEANUP(buffer_free) struct buffer text = { 0 };
	char *end;

	if (!dialog_ask(window_of(view), "Hide what is below, in percent", &text))
		return;

	double limit = strtod(buffer_text(&text), &end);

	if (end == text.data || *end || !(limit >= 0 && limit <= 100)) {
		window_say(window_of(view), "'%s' is not a number from 0 to 100", text.data);
		return;
	}
	options->percent_limit = options->graph.threshold = limit;
	if (limit >= view->built_limit || !source->rebuild) {
		report_view_update(view, CHANGED_ZOOM);
		return;
	}
	window_announce(window_of(view), "Finding", "the smaller call graphs");
	source->rebuild(source->rebuild_context);
	view->built_limit = limit;
	report_view_update(view, CHANGED_TABLE);
}

static void order_by_member(struct report_view *view, u32 member)
{
	if (member >= view->list.table.event_count) {
		window_say(window_of(view), "This table has no event number %u", member);
		return;
	}
	view->list.order = member + 1;
	view->cursor_identity = 0;
	report_view_update(view, CHANGED_ZOOM);
}

static void switch_table(struct report_view *view, int step)
{
	const struct tables *tables = view->session->source->tables;
	size_t count = tables->all.count, next = view->table;

	do
		next = (next + count + (size_t)step) % count;
	while (next != view->table && !table_total(&tables->all.items[next]).samples);
	if (next == view->table) {
		window_say(window_of(view), "No other event has samples");
		return;
	}
	view->table = next;
	view->cursor = (struct position){ 0 };
	view->cursor_identity = view->list.order = 0;
	report_view_update(view, CHANGED_TABLE);
}

static void toggle(struct report_view *view, bool all_below)
{
	const struct call_line *call = row_list_call(&view->list, view->cursor);

	for (u32 i = call ? call->index : 0; i; i--)
		report_view_move(view, -1);
	if (row_list_toggle(&view->list, view->cursor, all_below))
		return;
	if (!view->session->source->query->node_facets)
		window_say(window_of(view), "There are no call graphs; record with -g");
	else
		window_say(window_of(view),
			   "Nothing below this line reaches the limit; L lowers it");
}

static void collapse_row(struct report_view *view)
{
	view->height -= (int)view->cursor.line;
	view->cursor.line = 0;
	if (row_list_is_open(&view->list, view->cursor.entry))
		toggle(view, true);
}

static void choose_direction(struct report_view *view, enum call_direction direction)
{
	struct row_list *list = &view->list;
	const struct query *query = view->session->source->query;

	if (direction == CALLS_CALLEES && query->node_facets && !query->options.children) {
		window_say(window_of(view), "Callees need --children");
		return;
	}
	list->direction = list->direction == direction ? CALLS_AS_QUERIED : direction;
	view->height -= (int)view->cursor.line;
	view->cursor.line = 0;
	report_view_update(view, CHANGED_FOLDS);
	if (!row_list_is_open(list, view->cursor.entry))
		toggle(view, false);
}

static void show_machine(struct report_view *view)
{
	CLEANUP(buffer_free) struct buffer text = { 0 };

	session_lock(view->session);
	header_print(view->session->source->query->profile, false, &text);
	session_unlock(view->session);
	dialog_text(window_of(view), "The recording", buffer_text(&text));
}

static void save(struct report_view *view)
{
	CLEANUP(buffer_free) struct buffer text = { 0 };

	window_announce(window_of(view), "Writing", "the lines");
	report_view_print(view, &text);
	window_save(window_of(view), "perf.hist", &text);
}

struct menu {
	struct buffer items, keys;
};

static void offer(struct menu *menu, char key, const char *action, const char *name)
{
	buffer_char(&menu->keys, key);
	buffer_printf(&menu->items, "%c  %s", key, action);
	buffer_name(&menu->items, name, 0);
	buffer_char(&menu->items, '\n');
}

/* Gives the key that does what the user chose. */
static int run_menu(struct report_view *view)
{
	const struct frame_key *frame = selected_frame_key(view, FACET_FUNCTION | FACET_OFFSET);
	const struct zoom *zoom = &view->list.zoom;
	CLEANUP(buffer_free) struct buffer thread = { 0 };
	struct menu menu = { 0 };

	if (frame && frame->function && !frame->is_inlined)
		offer(&menu, 'a', "Annotate ", frame->function);
	if (row_list_can_fold(&view->list, view->cursor.entry))
		offer(&menu, '+', "Expand or collapse", "");
	if (selected_row(view)->chains) {
		offer(&menu, '<', "Show callers", "");
		offer(&menu, '>', "Show callees", "");
	}
	if (thread_key(view)) {
		row_text_cell(&view->list, thread_key(view), selected_row(view), &thread);
		offer(&menu, 't', zoom->has_thread ? "Zoom out of thread " : "Zoom into thread ",
		      buffer_text(&thread));
	}
	if (zoom->dso || selected_dso(view))
		offer(&menu, 'd', zoom->dso ? "Zoom out of " : "Zoom into ",
		      zoom->dso ?: selected_dso(view));
	offer(&menu, 'q', "Quit", "");

	int chosen = dialog_menu(window_of(view), "", buffer_text(&menu.items));
	int key = chosen < 0 ? PRESS_NOTHING : menu.keys.data[chosen];

	buffer_free(&menu.items);
	buffer_free(&menu.keys);
	return key;
}

/* The keys that need a line. False for others. */
static bool act_on_line(struct report_view *view, int key)
{
	switch (key) {
	case '+':
	case '-':
	case 'e':
		toggle(view, key == 'e');
		return true;
	case 'c':
		collapse_row(view);
		return true;
	case '<':
	case '>':
		choose_direction(view, key == '<' ? CALLS_CALLERS : CALLS_CALLEES);
		return true;
	case 'a':
		annotate_selected(view);
		return true;
	case 't':
		zoom_to_thread(view);
		return true;
	case 'S':
		zoom_to_socket(view);
		return true;
	case 'r':
		run_script(view);
		return true;
	case 'd':
		zoom_to_dso(view);
		return true;
	default:
		return false;
	}
}

static bool act_on_updates(struct session *session, int key)
{
	const struct live_updates *live = session->source->live;

	if (live && key == 'f') {
		session->is_paused ^= true;
	} else if (live && key == 'z') {
		*live->forgets ^= true;
		window_say(&session->window, *live->forgets ? "Each refresh now starts from nothing"
							    : "Older samples now fade slowly");
	}
	return live && (key == 'f' || key == 'z');
}

static void act(struct report_view *view, int key)
{
	switch (key) {
	case 'E':
	case 'C':
		folds_set_all(&view->list.folds, key == 'E');
		report_view_update(view, CHANGED_FOLDS);
		break;
	case '/':
		ask_for_text(view);
		break;
	case 'k':
		zoom_to_kernel(view);
		break;
	case PRESS_ESCAPE:
		zoom_out(view);
		break;
	case 'F':
		view->list.zoom.relative ^= true;
		report_view_update(view, CHANGED_ZOOM);
		break;
	case PRESS_TAB:
	case PRESS_BACK_TAB:
		switch_table(view, key == PRESS_TAB ? 1 : -1);
		break;
	case '0' ... '9':
		order_by_member(view, (u32)(key - '0'));
		break;
	case 'L':
		ask_for_limit(view);
		break;
	case 'H':
		view->hides_headings ^= true;
		break;
	case 'V':
		view->session->source->report_style.verbose ^= true;
		report_view_update(view, CHANGED_TABLE);
		break;
	case 'i':
		show_machine(view);
		break;
	case 's':
		errand_switch_recording(view->session);
		break;
	case 'P':
		save(view);
		break;
	case PRESS_HELP:
		dialog_text(window_of(view), "Keys", help);
		break;
	case 'q':
		window_of(view)->is_closing = true;
		break;
	case PRESS_NOTHING:
		break;
	default:
		window_say(window_of(view), "That key does nothing here; ? lists those that do");
	}
}

static void handle_key(struct report_view *view, int key)
{
	s64 distance = key_motion(key, report_view_page(view));
	bool has_line = view->list.entries.count;
	const struct call_line *call = has_line ? row_list_call(&view->list, view->cursor) : NULL;

	if (key == PRESS_ENTER && call && call->can_fold && !call->index)
		key = '+';
	else if (has_line && (key == PRESS_ENTER || key == 'm'))
		key = run_menu(view);
	if (distance)
		report_view_move(view, distance);
	else if (!key_scrolls(key, &view->scroll) && !(has_line && act_on_line(view, key)) &&
		 !act_on_updates(view->session, key))
		act(view, key);
}

static size_t first_table_with_samples(const struct tables *tables)
{
	for (size_t i = 0; i < tables->all.count; i++)
		if (tables->all.items[i].rows.count)
			return i;
	return 0;
}

struct error *browse_report(struct browser_source *source)
{
	struct session session;
	struct report_view view = { &session, first_table_with_samples(source->tables) };

	source->report_style.colour = false;
	session_init(&session, source);
	session.error = screen_open(source->colour, &session.window.screen);
	if (!session.error)
		report_view_update(&view, CHANGED_TABLE);
	while (!session.error && !session.window.is_closing) {
		if (view.refreshes != session.refreshes)
			report_view_update(&view, CHANGED_TABLE);
		session.window.draw = report_view_draw;
		session.window.context = &view;

		int key = session_next_key(&session, HINTS);

		if (key != PRESS_NOTHING)
			handle_key(&view, key);
	}
	report_view_free(&view);
	return session_finish(&session);
}
