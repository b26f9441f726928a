/*
 * The rings of open events, one for each CPU, and a thread that does nothing but empty them, so
 * that slow work or a slow disk loses no record. Stack copies come out cut to their valid bytes.
 */
#pragma once

#include "events/open_events.h"
#include "perfdata/encoder.h"
#include "record/clock_watch.h"
#include "record/memory/pressure.h"
#include "sys/ring.h"

struct ring_reader;

struct ring_reader_options {
	size_t ring_size; /* a power of two */
	bool hurries; /* ring_reader_fd() tells of every record, and not only of a good amount */
	size_t max_backlog;    /* see pressure.h */
	size_t shortened_copy; /* what ring_fit_stack_copies() gave */
	bool is_lazy; /* records stay in the rings for ring_reader_hold(), until room is short */
};

/*
 * Hold signals first. The error's system_code tells if the rings are too
 * large. Since nothing delays the thread, it also finds the steps of `clock`, unless that is NULL.
 */
struct error *ring_reader_open(const struct event_list *event_list,
			       const struct open_events *events, struct clock_watch *clock,
			       struct ring_reader_options options, struct ring_reader **result);
/* Takes NULL. */
void ring_reader_close(struct ring_reader *reader);

/* Stops the thread, so that the events can change, and empties and unmaps the rings of `cpus`. */
void ring_reader_pause(struct ring_reader *reader, const id_set *cpus);
/* Maps rings for the counters that `cpus` have now. It goes on even if that fails. */
struct error *ring_reader_resume(struct ring_reader *reader, const struct event_list *event_list,
				 const id_set *cpus);

/* Readable when it is worth calling ring_reader_take(). */
int ring_reader_fd(const struct ring_reader *reader);

/* The caller will take a round within so many nanoseconds, so the thread sleeps that long. */
void ring_reader_rest(struct ring_reader *reader, u64 duration);

struct ring_reader_round {
	struct pressure_counts pressure;
	bool was_crowded;  /* a ring was at least half full */
	bool target_ended; /* every measured task has gone */
	/* After the last sample that was kept, some processes' records found no room either. */
	bool has_gap;
};

/* Empties every ring, and replaces `records` by all that came since the last call, unsorted. */
struct ring_reader_round ring_reader_take(struct ring_reader *reader, struct buffer *records);

/*
 * Keeps the thread from the rings, so that the caller can take records itself, without any slow
 * work. False, with nothing held, if the thread has emptied them since the last ring_reader_take().
 */
bool ring_reader_hold(struct ring_reader *reader);
/* While held. NULL past the last. */
struct ring *ring_reader_ring(struct ring_reader *reader, size_t index);
/* While held: adds a record to the backlog. */
void ring_reader_keep(struct ring_reader *reader, struct bytes record);
/* While held: tells of a stack copy that was taken, which may be one that was shortened. */
void ring_reader_count_copy(struct ring_reader *reader, size_t size);
void ring_reader_release(struct ring_reader *reader);
/* As ring_reader_take(), for a caller that has just emptied the rings itself. */
struct ring_reader_round ring_reader_take_backlog(struct ring_reader *reader,
						  struct buffer *records);

/* Whether records of that process fell into a gap since it was last asked about. */
bool ring_reader_missed(struct ring_reader *reader, s32 pid);
