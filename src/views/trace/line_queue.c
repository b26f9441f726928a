#include "views/trace/line_queue.h"

/* How many lines may pass before a loss is told, at the least. */
#define LINES_BETWEEN_SETTLING 32768

static void mark_timed(void *context, const struct event_span *span)
{
	struct line_queue *queue = context;
	char *line = span->label >= queue->newest_start
			     ? queue->newest.data + (span->label - queue->newest_start)
			     : queue->older.data + (span->label - queue->older_start);

	__builtin_prefetch(span + 32);
	__builtin_prefetch(
		line + 32 * sizeof(struct trace_line) + offsetof(struct trace_line, is_timed), 1);
	((struct trace_line *)(void *)line)->is_timed = true;
}

void line_queue_init(struct line_queue *queue)
{
	*queue = (struct line_queue){ { mark_timed, queue } };
}

void line_queue_free(struct line_queue *queue)
{
	spans_free(&queue->spans);
	buffer_free(&queue->newest);
	buffer_free(&queue->older);
	buffer_free(&queue->ready);
}

struct trace_line *line_queue_add(struct line_queue *queue, size_t size)
{
	if (unlikely(queue->newest_count == LINES_BETWEEN_SETTLING))
		line_queue_settle(queue, false);
	size = ROUND_UP(size, 8);

	/* Even a line that is only counted is written as a whole one. */
	struct trace_line *line = (void *)buffer_room(&queue->newest, size + sizeof(*line));

	line->size = (u32)size;
	queue->newest.size += size;
	queue->newest_count++;
	return line;
}

void line_queue_end_span(struct line_queue *queue, const struct trace_line *line, u32 cpu)
{
	struct event_span *span = spans_add_ended(&queue->spans);

	span->label = queue->newest_start + queue->newest.size - line->size;
	span->end = line->end;
	span->changed_cpu = cpu != line->cpu;
}

static void age(struct line_queue *queue)
{
	struct buffer spare = queue->older;

	if (queue->given == queue->ready.size) {
		spare = queue->ready;
		queue->ready = queue->older;
		queue->given = 0;
	} else {
		buffer_add(&queue->ready, queue->older.data, queue->older.size);
	}
	queue->older = queue->newest;
	queue->older_start = queue->newest_start;
	queue->newest_start += queue->newest.size;
	queue->newest = spare;
	queue->newest.size = queue->newest_count = 0;
}

void line_queue_settle(struct line_queue *queue, bool is_last)
{
	spans_settle(&queue->spans, is_last);
	age(queue);
	if (is_last)
		age(queue);
}
