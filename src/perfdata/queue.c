#include "perfdata/queue.h"

static inline bool comes_before(const struct queue_piece *left, const struct queue_piece *right)
{
	return left->time != right->time ? left->time < right->time : left->number < right->number;
}

static void add_run(struct queue *queue, struct queue_piece *piece)
{
	size_t at = queue->heap.count;

	vec_push(&queue->heap, piece);
	for (; at && comes_before(piece, queue->heap.items[(at - 1) / 2]); at = (at - 1) / 2)
		queue->heap.items[at] = queue->heap.items[(at - 1) / 2];
	queue->heap.items[at] = piece;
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
		add_run(queue, piece);
	queue->newest = piece;
}

static inline void sink_top(struct queue_piece **heap, size_t count)
{
	struct queue_piece *top = heap[0];
	size_t at = 0;

	for (size_t child; (child = 2 * at + 1) < count; at = child) {
		child += child + 1 < count && comes_before(heap[child + 1], heap[child]);
		if (!comes_before(heap[child], top))
			break;
		heap[at] = heap[child];
	}
	heap[at] = top;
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
			sink_top(queue->heap.items, queue->heap.count);
	}
	*run = filled;
}

void queue_free(struct queue *queue)
{
	while (queue->heap.count)
		drop_top(queue);
	vec_free(&queue->heap);
	vec_free(&queue->open_run);
}
