/* The terminal as rows of styled text and a source of keys. ncurses is loaded on first use. */
#pragma once

#include "base/error.h"
#include "tui/characters.h"

enum row_look {
	ROW_PLAIN,
	ROW_SELECTED,
	ROW_BAR,
};

/* Other keys are the characters that they type. */
enum {
	PRESS_TAB = '\t',
	PRESS_ENTER = '\n',
	PRESS_ESCAPE = 27,
	PRESS_BACKSPACE = 127,
	PRESS_UP = 0x110000,
	PRESS_DOWN,
	PRESS_LEFT,
	PRESS_RIGHT,
	PRESS_PAGE_UP,
	PRESS_PAGE_DOWN,
	PRESS_HOME,
	PRESS_END,
	PRESS_BACK_TAB,
	PRESS_HELP,
	PRESS_NOTHING, /* time to draw again: the size has changed, or the wait is over */
	PRESS_HANG_UP, /* and so is every key after it */
};

struct screen;

/* Why no screen can be opened, or NULL. */
struct error *screen_check(void);
/* Until it is closed, a signal that ends the program puts the terminal back first. */
struct error *screen_open(bool colour, struct screen **result);
void screen_close(struct screen *screen);

int screen_rows(const struct screen *screen);
int screen_columns(const struct screen *screen);

/* Fills `width` cells from (row, column) with UTF-8 text, leaving out its first `scroll` cells. */
void screen_draw(struct screen *screen, int row, int column, int width, const char *text,
		 int scroll, enum row_look look);
void screen_show(struct screen *screen);
/* Waits for at most so long; for ever if that is negative. */
int screen_read_key(struct screen *screen, int milliseconds);
