/*
 * Cuts a recorder's pipe, which arrives in any pieces, for a reader that takes all that it is given
 * for complete. Each round is held back until the next has ended, and names go ahead of it.
 */
#pragma once

#include "base/buffer.h"
#include "base/error.h"

/* Zeroed at the start of a pipe. */
struct rounds {
	struct buffer unsorted; /* append here */
	struct buffer ready;    /* whole records, to be taken from here */
	bool has_begun;         /* all that describes the recording has been made ready */

	struct buffer last, present;
	bool has_header, big_endian;
};

/* With `is_last`, no round is held back. */
struct error *rounds_sort(struct rounds *rounds, bool is_last);
/* Leaves it zeroed. */
void rounds_free(struct rounds *rounds);
