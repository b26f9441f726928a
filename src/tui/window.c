#include "tui/window.h"

#include <errno.h>
#include <fcntl.h>

#include "base/file.h"
#include "base/text.h"
#include "views/report/report_cell.h"

#define FARTHEST_SCROLL 4096

void window_draw_row(struct window *window, int row, const char *text, int scroll,
		     enum row_look look)
{
	screen_draw(window->screen, row, 0, screen_columns(window->screen), text, scroll, look);
}

void window_say(struct window *window, const char *format, ...)
{
	AUTO_FREE char *message = FORMATTED(format);

	window->message.size = 0;
	buffer_name(&window->message, message, 0);
}

bool window_say_error(struct window *window, struct error *error)
{
	bool is_error = error;

	if (error)
		window_say(window, "%s", error->message);
	error_free(error);
	return is_error;
}

void window_announce(struct window *window, const char *doing, const char *name)
{
	window_say(window, "%s %s...", doing, name);
	window_draw_row(window, window_status_row(window), buffer_text(&window->message), 0,
			ROW_BAR);
	screen_show(window->screen);
	window->message.size = 0;
}

/* They stay where they are, to be said again once the terminal is back. */
static string_list list_warnings(struct warnings *warnings)
{
	string_list lines = { 0 };

	GUARD(&warnings->lock);
	vec_for_each(line, &warnings->lines.keys)
		vec_push(&lines, (const char *)line->data);
	return lines;
}

static void show_warnings(struct window *window)
{
	CLEANUP(buffer_free) struct buffer text = { 0 };
	AUTO_FREE string_list lines = list_warnings(window->warnings);

	vec_sort(&lines, compare_strings);
	vec_for_each(line, &lines) {
		buffer_string(&text, text.size ? "\n\n" : "");
		buffer_name(&text, *line, 0);
	}
	dialog_text(window, "Warnings", lines.count ? buffer_text(&text) : "There are none.");
}

static void draw_status(struct window *window, const char *hints)
{
	CLEANUP(buffer_free) struct buffer text = { 0 };
	AUTO_FREE string_list warnings = list_warnings(window->warnings);

	if (warnings.count)
		buffer_printf(&text, "w %zu warning%s  ", warnings.count,
			      warnings.count == 1 ? "" : "s");
	buffer_string(&text, hints);
	window_draw_row(window, window_status_row(window),
			buffer_text(window->message.size ? &window->message : &text), 0, ROW_BAR);
}

int window_next_key(struct window *window, const char *hints, int milliseconds)
{
	if (window->message.size && text_width(window->message.data, window->message.size) >
					    screen_columns(window->screen)) {
		dialog_text(window, "", buffer_text(&window->message));
		window->message.size = 0;
	}
	window->draw(window->context);
	draw_status(window, hints);
	screen_show(window->screen);

	int key = screen_read_key(window->screen, milliseconds);

	if (key != PRESS_NOTHING)
		window->message.size = 0;
	window->is_closing |= key == PRESS_HANG_UP;
	if (key == 'w')
		show_warnings(window);
	if (key == 'w' || key == PRESS_HANG_UP)
		return PRESS_NOTHING;
	return key == '?' || key == 'h' ? PRESS_HELP : key;
}

s64 key_motion(int key, int page)
{
	switch (key) {
	case PRESS_UP:
		return -1;
	case PRESS_DOWN:
		return 1;
	case PRESS_PAGE_UP:
		return -MAX(page, 1);
	case PRESS_PAGE_DOWN:
	case ' ':
		return MAX(page, 1);
	case PRESS_HOME:
		return INT32_MIN;
	case PRESS_END:
		return INT32_MAX;
	default:
		return 0;
	}
}

bool key_scrolls(int key, int *scroll)
{
	if (key == PRESS_LEFT)
		*scroll = MAX(*scroll - SIDEWAYS_STEP, 0);
	else if (key == PRESS_RIGHT)
		*scroll = MIN(*scroll + SIDEWAYS_STEP, FARTHEST_SCROLL);
	return key == PRESS_LEFT || key == PRESS_RIGHT;
}

enum text_style style_of_share(double percent)
{
	if (percent >= RED_FROM_PERCENT)
		return STYLE_HOT;
	return percent > GREEN_ABOVE_PERCENT ? STYLE_WARM : STYLE_PLAIN;
}

void window_save(struct window *window, const char *stem, struct buffer *text)
{
	text_make_plain(text);
	for (unsigned number = 0;; number++) {
		AUTO_FREE char *path = xasprintf("%s.%u", stem, number);
		CLEANUP(close_variable)
		int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);

		if (fd < 0 && errno == EEXIST)
			continue;
		if (!window_say_error(window, fd < 0 ? error_system("%s", path)
						     : write_all(fd, text->data, text->size, path)))
			window_say(window, "Wrote %s", path);
		return;
	}
}
