/*
 * The way of a recording's bytes to its destination, at the least cost to the measured load: large
 * pieces are not copied, and writes end where blocks of the page cache do.
 */
#pragma once

#include <sys/uio.h>

#include "base/vec.h"
#include "perfdata/destination.h"

struct output_queue {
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

void output_queue_init(struct output_queue *queue, const struct destination *destination);
void output_queue_free(struct output_queue *queue);

void output_queue_add(struct output_queue *queue, struct bytes bytes);
/* The bytes must stay as they are until the next flush. */
void output_queue_lend(struct output_queue *queue, struct bytes bytes);
/* Takes the error over. Nothing more is written, since a reader could not get past the gap. */
void output_queue_fail(struct output_queue *queue, struct error *error);
/* Writes all that waits and then the pieces, in one call. */
void output_queue_pass(struct output_queue *queue, const struct bytes *pieces, size_t count);
/* After that, goes on from `size` bytes. See destination_take_back(). */
void output_queue_take_back(struct output_queue *queue, u64 size);
/* Writes all that waits, and tells of any failure so far. */
struct error *output_queue_flush(struct output_queue *queue);
/* Ends a file after `size` bytes, and gives back the room that was reserved beyond them. */
struct error *output_queue_cut(struct output_queue *queue, u64 size);
