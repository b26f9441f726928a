/*
 * Records in order of time, and of arrival where times are equal. Each ring buffer yields a long
 * ascending run, so the queue keeps runs as they are and merges only their heads.
 */
#pragma once

#include "perfdata/record.h"

/* What one seal added. */
struct queue_piece {
	u64 time;   /* of `next` */
	u64 number; /* in order of arrival */
	const struct record *next, *end;
	struct queue_piece *following; /* in the same run */
	struct record records[];
};

/* Zeroed when empty. */
struct queue {
	VEC(struct queue_piece *) heap; /* the first piece of each run */
	VEC(struct record) open_run;
	struct queue_piece *newest; /* NULL once it has been popped */
	u64 pieces_made;
};

/* Puts the records pushed so far among those that can be popped. */
void queue_seal(struct queue *queue);

static inline void queue_push(struct queue *queue, const struct record *record)
{
	if (queue->open_run.count && record->time < vec_last(&queue->open_run).time)
		queue_seal(queue);
	vec_reserve(&queue->open_run, 1);

	/* Field by field: one wide load of what narrow stores have just written would stall. */
	volatile struct record *place = &queue->open_run.items[queue->open_run.count++];

	place->time = record->time;
	place->bytes = record->bytes;
	place->offset = record->offset;
	place->size = record->size;
	place->event = record->event;
	place->type = record->type;
	place->file = record->file;
}

/* All ones if there is no record. */
static inline u64 queue_oldest_time(const struct queue *queue)
{
	return queue->heap.count ? queue->heap.items[0]->time : UINT64_MAX;
}

/* Moves the oldest records from before `due` to `run`, until that is full. */
void queue_pop(struct queue *queue, u64 due, struct record_run *run);

/* Zeroed at the start. */
struct queue_walk {
	size_t next_run;
	const struct queue_piece *piece;
	const struct record *at;
};

/* The sealed records, in no order, which stay in the queue. False after the last. */
bool queue_next(const struct queue *queue, struct queue_walk *walk, struct record *record);
void queue_free(struct queue *queue);
