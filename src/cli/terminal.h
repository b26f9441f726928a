/* Standard output and standard error. */
#pragma once

#include "base/buffer.h"
#include "base/notes.h"

/* From now on, standard output goes through the user's pager if it is a terminal. */
void terminal_start_pager(void);
/* Waits until the user has left the pager. */
void terminal_end_pager(void);
/* Whether a person sees standard output, directly or in the pager, and NO_COLOR is not set. */
bool terminal_wants_colour(void);

/* Writes to standard output and empties `text`. A closed pipe ends the program quietly. */
struct error *terminal_write(struct buffer *text);

/* One line on standard error, after "afar: ", with control characters made harmless. */
void terminal_say(const char *format, ...) PRINTF_LIKE(1, 2);
/* Says the notes that have not been said yet. */
void terminal_say_notes(struct notes *notes);
