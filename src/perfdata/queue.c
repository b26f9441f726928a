#include "perfdata/queue.h"

#include "base/binary_heap.h"

static inline bool comes_before(const struct queue_piece *left, const struct queue_piece *right)
{
	return left->time != right->time ? left->time < right->time : left->number < right->number;
}

void queue_seal(struct queue *queue)
{
	size_t count = queue->open_run.count, size = count * sizeof(struct record);

	if (!count)
		return;

	struct queue_piece *piece = xmalloc(sizeof(*piece) + size);

	*piece = (struct queue_piece){ queue->open_run.items[0].time, queue->pieces_made++,
				       piece->records, piece->records + count };
	memcpy(piece->records, queue->open_run.items, size);
	queue->open_run.count = 0;
	if (queue->newest && queue->newest->end[-1].time <= piece->time)
		queue->newest->following = piece;
	else
		binary_heap_push(&queue->heap, piece, comes_before);
	queue->newest = piece;
}

static void drop_top(struct queue *queue)
{
	struct queue_piece **heap = queue->heap.items, *top = heap[0];

	heap[0] = top->following ?: heap[--queue->heap.count];
	if (top == queue->newest)
		queue->newest = NULL;
	free(top);
}

void queue_pop(struct queue *queue, u64 due, struct record_run *run)
{
	struct record_run filled = *run;

	while (queue_oldest_time(queue) < due && !record_run_is_full(&filled)) {
		struct queue_piece *top = queue->heap.items[0];

		record_run_add(&filled, top->next++);
		if (likely(top->next < top->end))
			top->time = top->next->time;
		else
			drop_top(queue);
		if (queue->heap.count > 1)
			binary_heap_sink(&queue->heap, comes_before);
	}
	*run = filled;
}

bool queue_next(const struct queue *queue, struct queue_walk *walk, struct record *record)
{
	while (!walk->piece || walk->at == walk->piece->end) {
		if (walk->piece && walk->piece->following)
			walk->piece = walk->piece->following;
		else if (walk->next_run < queue->heap.count)
			walk->piece = queue->heap.items[walk->next_run++];
		else
			return false;
		walk->at = walk->piece->next;
	}
	*record = *walk->at++;
	return true;
}

void queue_free(struct queue *queue)
{
	while (queue->heap.count)
		drop_top(queue);
	vec_free(&queue->heap);
	vec_free(&queue->open_run);
}
