/*
 * The rings of open events, one for each CPU, and a thread that does nothing but empty them, so
 * that slow work or a slow disk loses no record. Stack copies come out cut to their valid bytes.
 */
#pragma once

#include "capture/clock_watch.h"
#include "capture/open_events.h"
#include "perfdata/encoder.h"

struct feed;

/*
 * `ring_size` is a power of two. With `hurries`, feed_fd() tells of every record, and not only of a
 * good amount. Hold signals first. The error's system_code tells if the rings are too large.
 * Since nothing delays the thread, it also notes the steps of `clock`, unless that is NULL.
 */
struct error *feed_open(const struct selection *selection, const struct open_events *events,
			struct clock_watch *clock, size_t ring_size, bool hurries,
			struct feed **result);
/* Takes NULL. */
void feed_close(struct feed *feed);

/* Readable when it is worth calling feed_take(). */
int feed_fd(const struct feed *feed);

struct feed_round {
	u64 dropped;       /* samples, because too much was waiting to be taken */
	bool was_crowded;  /* a ring was at least half full */
	bool target_ended; /* every measured task has gone */
};

/* Empties every ring, and replaces `records` by all that came since the last call, unsorted. */
struct feed_round feed_take(struct feed *feed, struct buffer *records);
