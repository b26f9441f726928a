/*
 * Records in order of time, and of arrival where times are equal. Each ring buffer yields a long
 * ascending run, so the queue keeps runs as they are and merges only their heads.
 */
#pragma once

#include "perfdata/record.h"

#define STEP_TYPE_BITS 7
#define STEP_EVENT_BITS 12
#define STEP_SIZE_BITS 16
#define STEP_TIME_BITS 28

/*
 * A record as it follows the one before, in time and in memory. A round can hold millions, and
 * fresh memory for whole records would take longer than reading them.
 */
struct queue_step {
	u64 type : STEP_TYPE_BITS;
	u64 event : STEP_EVENT_BITS;
	u64 size : STEP_SIZE_BITS;
	u64 time : STEP_TIME_BITS;
	u64 continues_stretch : 1; /* see stretches.h */
};

/* Records that lie side by side. */
struct queue_piece {
	struct record head; /* the oldest that is left */
	u64 number;         /* in order of arrival */
	bool shares_offset; /* as those of one compressed record do */
	const struct queue_step *next, *end;
	struct queue_piece *following; /* in the same run */
	/* In place of steps, for records that lie anywhere. */
	struct record *scattered, *next_scattered, *scattered_end;
	struct queue_step steps[];
};

/* Zeroed when empty. */
struct queue {
	VEC(struct queue_piece *) heap; /* the first piece of each run */
	struct queue_piece *newest;     /* NULL once it has been popped */
	u64 pieces_made;

	/* The piece that is not sealed yet. `last` outlasts it. */
	bool is_open, shares_offset, continues_run;
	struct record first, last;
	VEC(struct queue_step) steps;
};

/* Puts the records pushed so far among those that can be popped. */
void queue_seal(struct queue *queue);
void queue_start_piece(struct queue *queue, struct record first);
/*
 * Adds records in no order, as if each were pushed, and frees them in time. Merging very many short
 * runs would take far longer. Not with queue_next().
 */
void queue_add_scattered(struct queue *queue, struct record *records, size_t count);

static ALWAYS_INLINE void queue_push(struct queue *queue, const struct record *record)
{
	struct record *last = &queue->last;
	const u64 elapsed = record->time - last->time;

	if (unlikely(!queue->steps.count))
		queue->shares_offset = record->offset == last->offset;
	if (unlikely(!queue->is_open || record->time < last->time || elapsed >> STEP_TIME_BITS ||
		     record->size >> STEP_SIZE_BITS || record->event >> STEP_EVENT_BITS ||
		     record->type >> STEP_TYPE_BITS || record->file != last->file ||
		     (uintptr_t)record->bytes != (uintptr_t)last->bytes + last->size ||
		     record->offset != last->offset + (queue->shares_offset ? 0 : last->size))) {
		queue_start_piece(queue, *record);
		return;
	}
	vec_push(&queue->steps,
		 (struct queue_step){ record->type, record->event, record->size, elapsed });
	last->time = record->time;
	last->bytes = record->bytes;
	last->offset = record->offset;
	last->size = record->size;
}

/* All ones if there is no record. */
static inline u64 queue_oldest_time(const struct queue *queue)
{
	return queue->heap.count ? queue->heap.items[0]->head.time : UINT64_MAX;
}

/* Moves the oldest records from before `due` to `run`, until that is full. */
void queue_pop(struct queue *queue, u64 due, struct record_run *run);

/* Zeroed at the start. */
struct queue_walk {
	size_t next_run;
	const struct queue_piece *piece;
	const struct queue_step *at;
	struct record record;
};

/* The sealed records, in no order, which stay in the queue. False after the last. */
bool queue_next(const struct queue *queue, struct queue_walk *walk, struct record *record);
void queue_free(struct queue *queue);
