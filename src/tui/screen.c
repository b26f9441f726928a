#include "tui/screen.h"

#include <fcntl.h>
#include <locale.h>
#include <poll.h>
#include <unistd.h>

#include "base/file.h"
#include "base/text.h"
#include "tui/curses.h"
#include "tui/rescue.h"

/* How long Esc waits for the rest of another key's sequence, in milliseconds. */
#define ESCAPE_DELAY 25
/* Another thread may get the signal of a new size, which then does not end the wait. */
#define LONGEST_WAIT 200
#define CONTROL(letter) ((letter)&0x1f)

struct screen {
	struct curses curses;
	FILE *keyboard;
	SCREEN *terminal;
	WINDOW *window;
	bool colour, has_hung_up;
};

/* Standard input may be the recording. */
static int open_keyboard(void)
{
	return isatty(STDIN_FILENO) ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
				    : open("/dev/tty", O_RDONLY | O_CLOEXEC);
}

static const char *capability(const struct curses *curses, const char *name)
{
	const char *sequence = curses->tigetstr(name);

	return sequence && (intptr_t)sequence != -1 ? sequence : "";
}

struct error *screen_check(void)
{
	struct curses curses;
	int result;

	if (!isatty(STDOUT_FILENO))
		return error_new("standard output is not a terminal");

	CLEANUP(close_variable) int keyboard = open_keyboard();

	if (keyboard < 0)
		return error_system("there is no keyboard: /dev/tty");
	if (tcgetpgrp(keyboard) > 0 && tcgetpgrp(keyboard) != getpgrp())
		return error_new("afar runs in the background");
	TRY(curses_load(&curses));
	if (curses.setupterm(NULL, STDOUT_FILENO, &result) != OK)
		return error_new("TERM=%s is not a known terminal", getenv("TERM") ?: "");

	bool can_move = *capability(&curses, "cup");

	curses.del_curterm(curses.set_curterm(NULL));
	return can_move ? NULL : error_new("TERM=%s cannot move its cursor", getenv("TERM"));
}

static void arm_rescue(const struct curses *curses)
{
	static const char *const undoing[] = { "sgr0", "cnorm", "rmkx", "rmcup" };
	CLEANUP(buffer_free) struct buffer sequence = { 0 };

	for (size_t i = 0; i < ARRAY_SIZE(undoing); i++) {
		const char *part = capability(curses, undoing[i]);

		buffer_add(&sequence, part,
			   (size_t)((strstr(part, "$<") ?: strchr(part, 0)) - part));
	}
	rescue_arm(buffer_text(&sequence));
}

static void choose_colours(struct screen *screen)
{
	const struct curses *curses = &screen->curses;

	screen->colour = screen->colour && curses->has_colors() && curses->start_color() == OK;
	if (!screen->colour)
		return;

	short background = curses->use_default_colors() == OK ? -1 : COLOR_BLACK;

	curses->init_pair(STYLE_HOT, COLOR_RED, background);
	curses->init_pair(STYLE_WARM, COLOR_GREEN, background);
	curses->init_pair(STYLE_SOURCE, COLOR_CYAN, background);
}

struct error *screen_open(bool colour, struct screen **result)
{
	struct curses curses;

	TRY(curses_load(&curses));

	FILE *keyboard = fdopen(open_keyboard(), "r");

	if (!keyboard)
		return error_system("there is no keyboard");
	setlocale(LC_CTYPE, "");
	rescue_remember_modes(fileno(keyboard));

	SCREEN *terminal = curses.newterm(NULL, stdout, keyboard);

	if (!terminal) {
		fclose(keyboard);
		return error_new("cannot set up the terminal");
	}
	arm_rescue(&curses);

	struct screen *screen = *result = NEW(struct screen);

	*screen = (struct screen){ curses, keyboard, terminal, *curses.stdscr, colour };
	curses.cbreak();
	curses.noecho();
	curses.keypad(screen->window, true);
	curses.nodelay(screen->window, true);
	curses.curs_set(0);
	if (!getenv("ESCDELAY"))
		curses.set_escdelay(ESCAPE_DELAY);
	choose_colours(screen);
	return NULL;
}

void screen_close(struct screen *screen)
{
	screen->curses.endwin();
	rescue_disarm();
	screen->curses.delscreen(screen->terminal);
	fclose(screen->keyboard);
	free(screen);
}

int screen_rows(const struct screen *screen)
{
	return screen->curses.getmaxy(screen->window);
}

int screen_columns(const struct screen *screen)
{
	return screen->curses.getmaxx(screen->window);
}

static void set_style(struct screen *screen, enum text_style style, enum row_look look)
{
	bool is_coloured = style >= STYLE_HOT && style <= STYLE_SOURCE;
	attr_t attributes = look == ROW_PLAIN ? A_NORMAL : A_REVERSE;

	if (style == STYLE_STRONG || style == STYLE_HOT || look == ROW_BAR)
		attributes |= A_BOLD;
	if (look == ROW_PLAIN &&
	    (style == STYLE_FAINT || (style == STYLE_SOURCE && !screen->colour)))
		attributes |= A_DIM;
	screen->curses.wattr_set(
		screen->window, attributes,
		is_coloured && screen->colour && look == ROW_PLAIN ? (short)style : 0, NULL);
}

static void put_blanks(struct screen *screen, int count)
{
	while (count-- > 0)
		screen->curses.waddnwstr(screen->window, L" ", 1);
}

void screen_draw(struct screen *screen, int row, int column, int width, const char *text,
		 int scroll, enum row_look look)
{
	struct bytes rest = bytes_of(text);
	int at = -scroll;

	if (screen->curses.wmove(screen->window, row, column) != OK)
		return;
	width = MIN(width, screen_columns(screen) - column);
	set_style(screen, STYLE_PLAIN, look);
	while (rest.size) {
		wchar_t character = character_take(&rest);

		if (character < STYLE_END) {
			set_style(screen, (enum text_style)character, look);
			continue;
		}

		int cells = wcwidth(character);

		if (at + cells > width)
			break;
		if (at >= 0 && at + cells > 0)
			screen->curses.waddnwstr(screen->window, &character, 1);
		else /* perhaps the right half of a wide one */
			put_blanks(screen, at + cells);
		at += cells;
	}
	set_style(screen, STYLE_PLAIN, look);
	put_blanks(screen, width - MAX(at, 0));
}

void screen_show(struct screen *screen)
{
	screen->curses.wrefresh(screen->window);
}

static int name_function_key(wint_t code)
{
	static const struct {
		wint_t code;
		int key;
	} keys[] = {
		{ KEY_UP, PRESS_UP },
		{ KEY_DOWN, PRESS_DOWN },
		{ KEY_LEFT, PRESS_LEFT },
		{ KEY_RIGHT, PRESS_RIGHT },
		{ KEY_PPAGE, PRESS_PAGE_UP },
		{ KEY_NPAGE, PRESS_PAGE_DOWN },
		{ KEY_HOME, PRESS_HOME },
		{ KEY_END, PRESS_END },
		{ KEY_BTAB, PRESS_BACK_TAB },
		{ KEY_ENTER, PRESS_ENTER },
		{ KEY_BACKSPACE, PRESS_BACKSPACE },
		{ KEY_F(1), PRESS_HELP },
	};

	for (size_t i = 0; i < ARRAY_SIZE(keys); i++)
		if (keys[i].code == code)
			return keys[i].key;
	return PRESS_NOTHING;
}

/*
 * Esc, or a sequence that TERM does not describe, whose characters must not count as keys. Home and
 * End are often such, as terminals that call themselves xterm disagree on them.
 */
static int name_escape(struct screen *screen)
{
	const struct curses *curses = &screen->curses;
	wint_t code, first = 0;
	int kind = curses->wget_wch(screen->window, &code);

	if (kind == KEY_CODE_YES)
		curses->ungetch((int)code);
	else if (kind == OK && code != '[' && code != 'O')
		curses->unget_wch((wchar_t)code);
	if (kind != OK || (code != '[' && code != 'O'))
		return PRESS_ESCAPE;
	while (curses->wget_wch(screen->window, &code) == OK && code < '@')
		first = first ? '?' : code;
	if (code == 'H' || (code == '~' && (first == '1' || first == '7')))
		return PRESS_HOME;
	if (code == 'F' || (code == '~' && (first == '4' || first == '8')))
		return PRESS_END;
	return PRESS_NOTHING;
}

static int name_character(struct screen *screen, wint_t character)
{
	switch (character) {
	case PRESS_ESCAPE:
		return name_escape(screen);
	case '\r':
		return PRESS_ENTER;
	case '\b':
		return PRESS_BACKSPACE;
	case CONTROL('L'):
		screen->curses.clearok(screen->window, true);
		return PRESS_NOTHING;
	default:
		return (int)character;
	}
}

int screen_read_key(struct screen *screen, int milliseconds)
{
	struct pollfd keyboard = { fileno(screen->keyboard), POLLIN };

	while (!screen->has_hung_up) {
		int wait = milliseconds < 0 ? LONGEST_WAIT : MIN(milliseconds, LONGEST_WAIT);
		wint_t code;
		int kind = screen->curses.wget_wch(screen->window, &code);

		if (kind != ERR)
			return kind == OK ? name_character(screen, code) : name_function_key(code);
		if (!milliseconds)
			return PRESS_NOTHING;
		if (poll(&keyboard, 1, wait) > 0 && keyboard.revents & ~POLLIN)
			screen->has_hung_up = true;
		if (milliseconds > 0)
			milliseconds -= wait;
	}
	return PRESS_HANG_UP;
}
