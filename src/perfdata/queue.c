#include "perfdata/queue.h"

static inline bool comes_before(const struct queue_run *left, const struct queue_run *right)
{
	return left->time != right->time ? left->time < right->time : left->number < right->number;
}

void queue_seal(struct queue *queue)
{
	size_t count = queue->open_run.count, at = queue->heap.count;

	if (!count)
		return;

	struct record *records = xmemdup(queue->open_run.items, count * sizeof(*records));
	struct queue_run run = { records->time, queue->runs_made++, records, records,
				 records + count };

	queue->open_run.count = 0;
	vec_push(&queue->heap, run);
	for (; at && comes_before(&run, &queue->heap.items[(at - 1) / 2]); at = (at - 1) / 2)
		queue->heap.items[at] = queue->heap.items[(at - 1) / 2];
	queue->heap.items[at] = run;
}

static void sink_top(struct queue_run *heap, size_t count)
{
	for (size_t at = 0, child; (child = 2 * at + 1) < count; at = child) {
		child += child + 1 < count && comes_before(&heap[child + 1], &heap[child]);
		if (!comes_before(&heap[child], &heap[at]))
			break;

		struct queue_run later = heap[at];

		heap[at] = heap[child];
		heap[child] = later;
	}
}

void queue_pop(struct queue *queue, struct record *record)
{
	struct queue_run *top = queue->heap.items;

	*record = *top->next++;
	if (likely(top->next < top->end)) {
		top->time = top->next->time;
	} else {
		free(top->records);
		*top = queue->heap.items[--queue->heap.count];
	}
	sink_top(top, queue->heap.count);
}

void queue_free(struct queue *queue)
{
	vec_for_each(run, &queue->heap)
		free(run->records);
	vec_free(&queue->heap);
	vec_free(&queue->open_run);
}
