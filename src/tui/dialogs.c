/* Boxes over a browser: text to read, a menu, and a question in the line of status. */
#include "tui/characters.h"
#include "tui/window.h"

#define FRAME_WIDTH 4 /* a line and a blank on each side */
#define LONGEST_ANSWER 1024
#define ERASE_ALL ('U' & 0x1f)

struct box {
	struct window *window;
	const char *title, *text;
	bool is_menu;
	s64 selected, top;

	VEC(struct bytes) lines;
	int width, height; /* inside the frame */
};

/* As much as fits, up to a blank if there is one. */
static size_t wrapped_length(struct bytes line, int width)
{
	struct bytes rest = line;
	size_t at_blank = 0;

	for (int used = 0; rest.size;) {
		size_t length = line.size - rest.size;
		wchar_t character = character_take(&rest);

		used += character < STYLE_END ? 0 : wcwidth(character);
		if (used > width && length)
			return at_blank ?: length;
		if (character == L' ')
			at_blank = length + 1;
	}
	return line.size;
}

static void lay_out(struct box *box)
{
	int room = MAX(screen_columns(box->window->screen) - FRAME_WIDTH, 1);

	box->lines.count = 0;
	box->width = text_width(box->title, strlen(box->title)) + 2;
	for (const char *at = box->text; *at;) {
		struct bytes line = { (const u8 *)at, strcspn(at, "\n") };
		int width;

		if (!box->is_menu)
			line.size = wrapped_length(line, room);
		vec_push(&box->lines, line);
		width = text_width(at, line.size);
		box->width = MAX(box->width, width);
		at += line.size + (at[line.size] == '\n');
	}
	box->width = MIN(box->width, room);
	box->height = (int)MIN((s64)box->lines.count, MAX(screen_rows(box->window->screen) - 3, 1));
}

static void keep_in_bounds(struct box *box)
{
	s64 count = (s64)box->lines.count;

	box->selected = MAX(MIN(box->selected, count - (box->is_menu ? 1 : box->height)), 0);
	if (box->is_menu)
		box->top = MAX(MIN(box->top, box->selected), box->selected - box->height + 1);
	else
		box->top = box->selected;
}

static void draw_edge(const struct box *box, int row, int column, const char *label, bool is_top)
{
	CLEANUP(buffer_free) struct buffer text = { 0 };
	int inner = box->width + 2;

	buffer_printf(&text, *label ? "%s─ %s " : "%s%s", is_top ? "┌" : "└", label);
	for (int used = text_width(text.data, text.size); used <= inner; used++)
		buffer_string(&text, "─");
	screen_draw(box->window->screen, row, column, inner + 1, buffer_text(&text), 0, ROW_PLAIN);
	screen_draw(box->window->screen, row, column + inner + 1, 1, is_top ? "┐" : "┘", 0,
		    ROW_PLAIN);
}

static void draw_box(struct box *box)
{
	struct screen *screen = box->window->screen;

	lay_out(box);
	keep_in_bounds(box);

	int top = MAX((screen_rows(screen) - 3 - box->height) / 2, 0);
	int left = MAX((screen_columns(screen) - FRAME_WIDTH - box->width) / 2, 0);
	bool has_more = box->top + box->height < (s64)box->lines.count;

	box->window->draw(box->window->context);
	draw_edge(box, top, left, box->title, true);
	for (int i = 0; i < box->height; i++) {
		struct bytes line = box->lines.items[box->top + i];
		AUTO_FREE char *text = xstrndup((const char *)line.data, line.size);
		bool is_selected = box->is_menu && box->top + i == box->selected;

		screen_draw(screen, top + 1 + i, left, 2, "│", 0, ROW_PLAIN);
		screen_draw(screen, top + 1 + i, left + 2, box->width, text, 0,
			    is_selected ? ROW_SELECTED : ROW_PLAIN);
		screen_draw(screen, top + 1 + i, left + 2 + box->width, 2, " │", 0, ROW_PLAIN);
	}
	draw_edge(box, top + 1 + box->height, left, has_more ? "↓ more" : "", false);
	window_draw_row(box->window, window_status_row(box->window),
			box->is_menu ? "Enter choose  Esc cancel" : "Arrows scroll  Esc close", 0,
			ROW_BAR);
	screen_show(screen);
}

/* Gives the key that closed it. */
static int run_box(struct box *box)
{
	for (;;) {
		draw_box(box);

		int key = screen_read_key(box->window->screen, -1);

		box->selected += key_motion(key, box->height);
		if (key == PRESS_NOTHING || key_motion(key, box->height))
			continue;
		if (!box->is_menu || key == PRESS_ENTER || key == PRESS_RIGHT ||
		    key == PRESS_LEFT || key == PRESS_ESCAPE || key == 'q' ||
		    key == PRESS_HANG_UP) {
			vec_free(&box->lines);
			return key;
		}
	}
}

void dialog_text(struct window *window, const char *title, const char *text)
{
	run_box(&(struct box){ window, title, text });
}

int dialog_menu(struct window *window, const char *title, const char *items)
{
	struct box box = { window, title, items, .is_menu = true };
	int key = run_box(&box);

	return key == PRESS_ENTER || key == PRESS_RIGHT ? (int)box.selected : -1;
}

static void draw_question(struct window *window, const char *question, struct buffer *answer)
{
	CLEANUP(buffer_free) struct buffer text = { 0 };

	buffer_printf(&text, "%s: %s_", question, buffer_text(answer));

	int excess = text_width(text.data, text.size) - screen_columns(window->screen);

	window->draw(window->context);
	window_draw_row(window, window_status_row(window), buffer_text(&text), MAX(excess, 0),
			ROW_BAR);
	screen_show(window->screen);
}

bool dialog_ask(struct window *window, const char *question, struct buffer *answer)
{
	for (;;) {
		draw_question(window, question, answer);

		int key = screen_read_key(window->screen, -1);

		if (key == PRESS_ENTER || key == PRESS_ESCAPE || key == PRESS_HANG_UP)
			return key == PRESS_ENTER;
		if (key == ERASE_ALL) {
			answer->size = 0;
		} else if (key == PRESS_BACKSPACE) {
			while (answer->size && (answer->data[--answer->size] & 0xc0) == 0x80)
				continue;
		} else if (key >= ' ' && key < PRESS_UP && answer->size < LONGEST_ANSWER) {
			text_add_character(answer, (u32)key);
		}
	}
}
