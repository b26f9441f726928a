/* Standard output and standard error. */
#pragma once

#include "base/buffer.h"
#include "base/warnings.h"

#define CLEAR_SCREEN "\033[H\033[2J"

/* From now on, standard output goes through the user's pager if it is a terminal. */
void terminal_start_pager(void);
/* Waits until the user has left the pager. */
void terminal_end_pager(void);
/* Whether a person sees standard output, directly or in the pager, and NO_COLOR is not set. */
bool terminal_wants_colour(void);

/* Whether standard output is a terminal that can be cleared. */
bool terminal_can_redraw(void);

/* Writes to standard output and empties `text`. A closed pipe ends the program quietly. */
struct error *terminal_write(struct buffer *text);

/* Asked before each write: an error of it is given in place of what would have been written. */
struct output_check {
	struct error *(*run)(void *context);
	void *context;
	struct output_check *next;
};

void terminal_add_output_check(struct output_check *check);
/* `check` need not have been added. */
void terminal_remove_output_check(const struct output_check *check);

/* One line on standard error, after "afar: ", with control characters made harmless. */
void terminal_say(const char *format, ...) PRINTF_LIKE(1, 2);
/* Says the warnings that have not been said yet. */
void terminal_say_warnings(struct warnings *warnings);

/* --no-pager: makes terminal_start_pager() do nothing. */
void terminal_forbid_pager(void);
/* Warnings to say if the user leaves the pager before the output is complete. NULL for none. */
void terminal_set_parting_warnings(struct warnings *warnings);

/* Whether standard error is a terminal that can redraw a line. */
bool terminal_can_show_status(void);
/*
 * Replaces the line of status on standard error; NULL erases it. Other output erases it first, and
 * it is not drawn once it could land amid that output. Thread-safe.
 */
void terminal_show_status(const char *line);

/* Ends the pager, and says and frees `error`, which may be NULL. Gives the exit status. */
int terminal_finish(struct error *error, int status);
