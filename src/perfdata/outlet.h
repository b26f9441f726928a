/*
 * The way of a recording's bytes to its destination, at the least cost to the measured load: large
 * pieces are not copied, and writes end where blocks of the page cache do.
 */
#pragma once

#include <sys/uio.h>

#include "base/vec.h"
#include "perfdata/destination.h"

struct outlet {
	struct destination destination; /* it stays the caller's */
	u64 size;                       /* with the pieces that wait */
	struct error *failure;          /* until a flush has told it */
	bool has_failed;

	VEC(struct iovec) pieces;
	u8 *copies;
	size_t copied;
	bool reserves;
	u64 reserved;
};

void outlet_init(struct outlet *outlet, const struct destination *destination);
void outlet_free(struct outlet *outlet);

void outlet_add(struct outlet *outlet, struct bytes bytes);
/* The bytes must stay as they are until the next flush. */
void outlet_lend(struct outlet *outlet, struct bytes bytes);
/* Takes the error over. Nothing more is written, since a reader could not get past the gap. */
void outlet_fail(struct outlet *outlet, struct error *error);
/* Writes all that waits, and tells of any failure so far. */
struct error *outlet_flush(struct outlet *outlet);
/* Ends a file after `size` bytes, and gives back the room that was reserved beyond them. */
struct error *outlet_cut(struct outlet *outlet, u64 size);
