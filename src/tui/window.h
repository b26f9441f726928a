/* What the browsers share: a title above, a line of status below, and dialogs between them. */
#pragma once

#include "base/warnings.h"
#include "tui/screen.h"

#define SIDEWAYS_STEP 16

struct window {
	struct screen *screen;
	struct warnings *warnings;
	struct buffer message; /* takes the place of the hints until the next key */
	bool is_closing;

	/* Draws all but the status. Dialogs call it too, as the size may change under them. */
	void (*draw)(void *context);
	void *context;
};

static inline int window_status_row(const struct window *window)
{
	return screen_rows(window->screen) - 1;
}

void window_draw_row(struct window *window, int row, const char *text, int scroll,
		     enum row_look look);
/* The arguments may be untrusted. */
void window_say(struct window *window, const char *format, ...) PRINTF_LIKE(2, 3);
/* Says and frees it. Gives whether there was one. */
bool window_say_error(struct window *window, struct error *error);
/* Shows at once what is about to take a while. */
void window_announce(struct window *window, const char *doing, const char *name);
/* Draws everything, and waits as screen_read_key() does. Warnings are shown on `w`. */
int window_next_key(struct window *window, const char *hints, int milliseconds);

/* How many lines a key moves a cursor, on a page of that height; 0 if it is no such key. */
s64 key_motion(int key, int page);
/* For the keys that scroll sideways. False for others. */
bool key_scrolls(int key, int *scroll);
enum text_style style_of_share(double percent);

/* Each takes text that is safe to show. The menu gives the index chosen, or -1. */
void dialog_text(struct window *window, const char *title, const char *text);
int dialog_menu(struct window *window, const char *title, const char *items);
/* Edits `answer`. False if the user gave up. */
bool dialog_ask(struct window *window, const char *question, struct buffer *answer);

/* Writes STEM.N, with the first N that is free, and says so. Takes the styles out of `text`. */
void window_save(struct window *window, const char *stem, struct buffer *text);
