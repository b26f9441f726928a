/* The part of ncurses that the screen uses. */
#pragma once

#define NCURSES_NOMACROS
#define NCURSES_WIDECHAR 1
#include <curses.h>

#include "base/library.h"

/* As <term.h> has them, which also takes hundreds of everyday names for its macros. */
struct term;
int setupterm(const char *name, int fd, int *result);
int del_curterm(struct term *terminal);
struct term *set_curterm(struct term *terminal);

/* clang-format off */
#define CURSES_FUNCTIONS(F) \
	F(setupterm) F(set_curterm) F(del_curterm) F(tigetstr) F(newterm) F(delscreen) F(endwin) \
	F(stdscr) F(cbreak) F(noecho) F(keypad) F(nodelay) F(set_escdelay) F(curs_set) \
	F(has_colors) F(start_color) F(use_default_colors) F(init_pair) F(getmaxx) F(getmaxy) \
	F(wmove) F(wattr_set) F(waddnwstr) F(wrefresh) F(wget_wch) F(clearok) \
	F(unget_wch) F(ungetch)
/* clang-format on */

struct curses {
	CURSES_FUNCTIONS(LIBRARY_POINTER)
};

static inline struct error *curses_load(struct curses *curses)
{
	return library_load("libncursesw.so.6", CURSES_FUNCTIONS(LIBRARY_NAME), curses);
}
