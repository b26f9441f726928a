/* Lines in order, which wait until the spans of their calls are settled. */
#pragma once

#include "profile/spans.h"
#include "views/trace/line.h"

struct line_queue {
	struct spans spans; /* A label is the place of the span's line, among all bytes */
	struct buffer newest, older, ready;
	u64 older_start, newest_start; /* among all bytes */
	size_t given;                  /* of `ready` */
	size_t newest_count;
};

/* The queue must not move from now on. */
void line_queue_init(struct line_queue *queue);
void line_queue_free(struct line_queue *queue);

/* Room for a line of `size` bytes, which lasts until the next call. Only its `size` is set. */
struct trace_line *line_queue_add(struct line_queue *queue, size_t size);
/* Gives the last line a span that ends on `cpu`. The line is timed if the span is kept. */
void line_queue_end_span(struct line_queue *queue, const struct trace_line *line, u32 cpu);
/* Makes those lines ready that were there at the call before, or all if this `is_last`. */
void line_queue_settle(struct line_queue *queue, bool is_last);
/* The next line that is ready, or NULL. It lasts until the next change. */
static inline const struct trace_line *line_queue_take(struct line_queue *queue)
{
	if (queue->given == queue->ready.size)
		return NULL;

	const struct trace_line *line = (const void *)(queue->ready.data + queue->given);

	__builtin_prefetch(queue->ready.data + MIN(queue->given + KIB, queue->ready.size));
	queue->given += line->size;
	return line;
}
