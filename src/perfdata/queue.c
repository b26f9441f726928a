#include "perfdata/queue.h"

#include "base/binary_heap.h"
#include "base/built_with.h"
#include "base/sort.h"

static inline bool comes_before(const struct queue_piece *left, const struct queue_piece *right)
{
	return left->head.time != right->head.time ? left->head.time < right->head.time
						   : left->number < right->number;
}

void queue_seal(struct queue *queue)
{
	if (!queue->is_open)
		return;

	size_t count = queue->steps.count, size = count * sizeof(struct queue_step);
	struct queue_piece *piece = xmalloc(sizeof(*piece) + size);

	*piece = (struct queue_piece){ queue->first, queue->pieces_made++, queue->shares_offset,
				       piece->steps, piece->steps + count };
	if (size)
		memcpy(piece->steps, queue->steps.items, size);
	queue->steps.count = 0;
	queue->is_open = false;
	if (queue->newest && queue->continues_run)
		queue->newest->following = piece;
	else
		binary_heap_push(&queue->heap, piece, comes_before);
	queue->newest = piece;
}

void queue_start_piece(struct queue *queue, struct record first)
{
	queue_seal(queue);
	queue->continues_run = first.time >= queue->last.time;
	queue->first = queue->last = first;
	queue->is_open = true;
}

void queue_add_scattered(struct queue *queue, struct record *records, size_t count)
{
	struct queue_piece *piece = NEW(struct queue_piece);

	queue_seal(queue);
	sort_by_key(records, count, sizeof(*records));
	*piece = (struct queue_piece){ records[0], queue->pieces_made++, .scattered = records,
				       records + 1, records + count };
	binary_heap_push(&queue->heap, piece, comes_before);
	queue->newest = NULL;
}

static void drop_top(struct queue *queue)
{
	struct queue_piece **heap = queue->heap.items, *top = heap[0];

	heap[0] = top->following ?: heap[--queue->heap.count];
	if (top == queue->newest)
		queue->newest = NULL;
	free(top->scattered);
	free(top);
}

static ALWAYS_INLINE struct record after_step(struct record record, struct queue_step step,
					      bool shares_offset)
{
	return (struct record){ record.time + step.time,
				record.bytes + record.size,
				record.offset + (shares_offset ? 0 : record.size),
				step.size,
				step.event,
				step.type,
				record.file };
}

static inline bool starts_stretch(u64 time, const struct queue_step *next,
				  const struct queue_step *end, const struct record_run *run)
{
	return !IS_BOARD_BUILD && time < run->stretches_before && next < end &&
	       next->continues_stretch;
}

/* Adds its head, with the samples from before `limit` that continue it. False if none is left. */
static bool pop_stretch(struct queue_piece *piece, u64 limit, struct record_run *run)
{
	const struct queue_step *next = piece->next;
	const size_t room = run->capacity - run->count - 1;
	const struct queue_step *end = next + MIN((size_t)(piece->end - next), room);
	struct record stretch = piece->head;
	u64 time = stretch.time;

	for (; next < end && next->continues_stretch && time + next->time < limit; next++) {
		time += next->time;
		stretch.size += next->size;
	}
	run->capacity -= (size_t)(next - piece->next);
	record_run_add(run, &stretch);
	if (next == piece->end)
		return false;
	stretch.time = time;
	piece->head = after_step(stretch, *next, false);
	piece->next = next + 1;
	return true;
}

/* Its head, and the records after it from before `limit`. False if none is left. */
static bool pop_from(struct queue_piece *piece, u64 limit, struct record_run *run)
{
	const struct queue_step *next = piece->next, *end = piece->end;
	const bool shares_offset = piece->shares_offset;
	struct record_run filled = *run;
	struct record head = piece->head;
	bool has_more;

	do {
		record_run_add(&filled, &head);
		has_more = next < end;
		if (likely(has_more))
			head = after_step(head, *next++, shares_offset);
	} while (has_more && head.time < limit && !record_run_is_full(&filled) &&
		 !starts_stretch(head.time, next, end, &filled));
	piece->head = head;
	piece->next = next;
	*run = filled;
	return has_more;
}

/* Just its head. */
static bool pop_scattered(struct queue_piece *piece, struct record_run *run)
{
	record_run_add(run, &piece->head);
	if (piece->next_scattered == piece->scattered_end)
		return false;
	piece->head = *piece->next_scattered++;
	return true;
}

static inline bool pop_from_top(struct queue *queue, u64 due, struct record_run *run)
{
	struct queue_piece *top = queue->heap.items[0];

	if (unlikely(top->scattered))
		return pop_scattered(top, run);
	if (starts_stretch(top->head.time, top->next, top->end, run))
		return pop_stretch(top, MIN(due, run->stretches_before), run);

	/* The second oldest is one of the top's two children. */
	for (size_t i = 1; i < MIN(queue->heap.count, 3); i++)
		due = MIN(due, queue->heap.items[i]->head.time);
	return pop_from(top, due, run);
}

void queue_pop(struct queue *queue, u64 due, struct record_run *run)
{
	while (queue_oldest_time(queue) < due && !record_run_is_full(run)) {
		if (!pop_from_top(queue, due, run))
			drop_top(queue);
		if (queue->heap.count > 1)
			binary_heap_sink(&queue->heap, comes_before);
	}
}

bool queue_next(const struct queue *queue, struct queue_walk *walk, struct record *record)
{
	if (walk->piece && walk->at < walk->piece->end) {
		*record = walk->record =
			after_step(walk->record, *walk->at++, walk->piece->shares_offset);
		return true;
	}
	if (walk->piece && walk->piece->following)
		walk->piece = walk->piece->following;
	else if (walk->next_run < queue->heap.count)
		walk->piece = queue->heap.items[walk->next_run++];
	else
		return false;
	walk->at = walk->piece->next;
	*record = walk->record = walk->piece->head;
	return true;
}

void queue_free(struct queue *queue)
{
	while (queue->heap.count)
		drop_top(queue);
	vec_free(&queue->heap);
	vec_free(&queue->steps);
	queue->is_open = false;
}
