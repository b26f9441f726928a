/*
 * The last records, in memory. Those that leave it are followed for the threads, mappings and waits
 * that they leave behind, so that a dump can start anywhere.
 */
#pragma once

#include "events/open_events.h"
#include "perfdata/destination.h"
#include "perfdata/encoder.h"

struct history;

/* It holds about `limit` bytes of what happens from `now` on. */
struct history *history_new(const struct open_events *events, size_t limit, bool carries_waits,
			    u64 now);
/* Takes NULL. */
void history_free(struct history *history);
/* For a writer that is given no header. Only the kernel's kinds of record are kept. */
struct destination history_destination(struct history *history);

/* The time from which it is complete. */
u64 history_start(const struct history *history);
/* Whether it starts there for want of room. */
bool history_is_crowded(const struct history *history);
/* Lets go of most of the records before `time`, at little cost. */
void history_trim(struct history *history, u64 time);
/* Lets go of all of them. */
void history_forget_before(struct history *history, u64 time);

/* Whether enough tasks and mappings have come and gone for history_restate() to be worth it. */
bool history_has_aged(const struct history *history);
/* As carry_over_write(), for its start. It forgets all else that it has followed. */
void history_restate(struct history *history, u64 now, struct encoder *state,
		     struct encoder *waits);

/* Zeroed at the start. */
struct history_walk {
	size_t block, at;
};

/* In the order in which they were written. False after the last. */
bool history_next(const struct history *history, struct history_walk *walk, struct record *record);
