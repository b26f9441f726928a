/*
 * Writes a heavy recording past the page cache. Clearing and filling new pages is most of what such
 * a recording costs, and those pages would displace the measured programs' own.
 */
#pragma once

#include "perfdata/destination.h"

/* Zeroed when fresh. Times are by monotonic_now(). */
struct direct_output {
	struct destination file;
	u64 highest_rate; /* in bytes a second; 0 if the page cache is to take everything */
	u64 size;         /* with the bytes in `block` */
	u64 window_start, size_at_window_start;

	bool is_on, has_flag;
	u8 *block;
	size_t filled;
	u64 last_write;
	u64 lag; /* how far the disk has fallen behind */
};

/*
 * Gives the destination through which `file`, which is empty, must now be written. `cushion` is how
 * many bytes of records can wait while the disk is busy.
 */
struct destination direct_output_begin(struct direct_output *output, const struct destination *file,
				       u64 cushion);
void direct_output_free(struct direct_output *output);

/* Chooses the way of the next bytes. Those that are `filled` afterwards wait for a later call. */
struct error *direct_output_end_round(struct direct_output *output, u64 now);
/* Writes what waits, and leaves the rest of the file to the page cache. */
struct error *direct_output_end(struct direct_output *output);
